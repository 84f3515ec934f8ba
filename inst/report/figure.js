// The network as SVG. Its view box scales it to any window or page.
"use strict";

/** @typedef {Point & { halfWidth: number, halfHeight: number }} Box */

/** A figure with more nodes than this zooms to the search or the selection. */
const MAX_UNZOOMED_NODES = 40;
const MIN_VIEW_SIZE = { width: 460, height: 380 };
const HEAD_PATHS = {
  arrow: "M0 0L-1 .4V-.4Z",
  open: "M0 0L-1 .4V-.4Z",
  bar: "M-.15 -.55H-.4V.55H-.15Z",
};
const DASH_PATTERNS = { solid: undefined, dashed: "8 5", dotted: "2 4" };
const textContext = document.createElement("canvas").getContext("2d");

/** @type {(name: string, centre: Point, fontSize: number) => Box} */
function measureBox(name, { x, y }, fontSize) {
  if (textContext === null) throw new Error("The browser has no 2D canvas to measure text with.");
  textContext.font = `${fontSize}px sans-serif`;
  const halfWidth = Math.max(textContext.measureText(name).width / 2 + 0.45 * fontSize, fontSize);
  return { x, y, halfWidth, halfHeight: 0.85 * fontSize };
}

/**
 * Points along a quadratic Bezier curve, from the border of one box to that of the other.
 * @type {(start: Box, end: Box, bend: number) => Point[]}
 */
function computeRoute(start, end, bend) {
  const controlX = (start.x + end.x) / 2 + bend * (end.y - start.y);
  const controlY = (start.y + end.y) / 2 + bend * (start.x - end.x);
  /** @param {number} t */
  const getPoint = (t) => ({
    x: (1 - t) ** 2 * start.x + 2 * t * (1 - t) * controlX + t ** 2 * end.x,
    y: (1 - t) ** 2 * start.y + 2 * t * (1 - t) * controlY + t ** 2 * end.y,
  });
  /** Bisects between two parameters. @type {(box: Box, inside: number, outside: number) => number} */
  const findBorder = (box, inside, outside) => {
    for (let step = 0; step < 12; step++) {
      const middle = (inside + outside) / 2;
      const { x, y } = getPoint(middle);
      if (Math.abs(x - box.x) < box.halfWidth && Math.abs(y - box.y) < box.halfHeight)
        inside = middle;
      else outside = middle;
    }
    return outside;
  };
  const first = findBorder(start, 0, 1);
  const last = findBorder(end, 1, 0);
  const segmentCount = bend === 0 ? 1 : 24;
  return Array.from({ length: segmentCount + 1 }, (_, index) =>
    getPoint(first + ((last - first) * index) / segmentCount),
  );
}

/** @param {Point[]} points */
const formatPath = (points) =>
  `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

/**
 * A line and its head. The line stops where the head begins, so that it does not blunt it.
 * @type {(route: Point[], style: Pick<Link, "colour" | "width" | "head" | "line">) => Child[]}
 */
function createArcShapes(route, { colour, width, head, line }) {
  const tip = route[route.length - 1];
  const size = 8 + 1.5 * width;
  const depth = { arrow: 0.9, open: 1, bar: 0.4, none: 0 }[head] * size;
  const shaft = route.filter(
    ({ x, y }, index) => index === 0 || Math.hypot(tip.x - x, tip.y - y) > depth,
  );
  const previous = shaft[shaft.length - 1];
  const angle = Math.atan2(tip.y - previous.y, tip.x - previous.x);
  shaft.push({ x: tip.x - depth * Math.cos(angle), y: tip.y - depth * Math.sin(angle) });
  return [
    createSvg("path", {
      d: formatPath(shaft),
      fill: "none",
      stroke: colour,
      "stroke-width": width,
      "stroke-dasharray": DASH_PATTERNS[line],
    }),
    head !== "none" &&
      createSvg("path", {
        d: HEAD_PATHS[head],
        fill: head === "open" ? "white" : colour,
        stroke: colour,
        "stroke-width": 1 / size,
        transform: `translate(${tip.x} ${tip.y}) rotate(${(angle * 180) / Math.PI}) scale(${size})`,
      }),
  ];
}

/**
 * The `links` (indices) and `nodes` (names) that the selection or the search picks out.
 * @param {Model} model
 */
function findEmphasis(model) {
  const { state, view, matches, visibleLinks } = model;
  let links = [...visibleLinks];
  let nodes = [
    ...(matches ?? view.nodes.filter((node) => !node.isOmitted).map((node) => node.name)),
  ];
  if (state.link !== null) {
    [links, nodes] = [[state.link], []];
  } else if (state.marker !== null) {
    [links, nodes] = [listVisibleLinksOf(model, state.marker), [state.marker]];
  }
  const ends = links.flatMap((index) => [view.links[index].from, view.links[index].to]);
  return { links: new Set(links), nodes: new Set([...nodes, ...ends]) };
}

/**
 * While a marker is selected: the `fills` of the nodes that respond to its inhibition, by name,
 * those that are `uncertain`, and the `legend`.
 * @type {(model: Model, marker: string) =>
 *   { fills: Map<string, string>, uncertain: Set<string>, legend: Child[] }}
 */
function computeResponseStyle({ report, view }, marker) {
  const { basis, shifts } = getInhibition(view, marker);
  if (basis === null) {
    return {
      fills: new Map([...findDescendants(view, marker)].map((name) => [name, "#e3e3e3"])),
      uncertain: new Set(),
      legend: [createLegendItem(`downstream of ${marker}`, createSwatch("#e3e3e3"))],
    };
  }
  const estimates = shifts.flatMap((record) => {
    const estimate = record[basis];
    return estimate?.shift === undefined ? [] : [{ name: record.marker, ...estimate }];
  });
  const limit = Math.max(1, ...estimates.map(({ shift }) => Math.abs(shift)));
  const [fall, none, rise] = report.shiftFills;
  return {
    fills: new Map(
      estimates.map(({ name, shift }) => [name, interpolateFill(report.shiftFills, shift / limit)]),
    ),
    uncertain: new Set(estimates.filter(({ isClear }) => !isClear).map(({ name }) => name)),
    legend: [
      createLegendItem(`${basis} fall`, createSwatch(fall)),
      createLegendItem(`${basis} rise`, createSwatch(rise)),
      createLegendItem("may be no change", createSwatch(none, "uncertain")),
    ],
  };
}

/** @type {(points: Point[]) => Rectangle} */
function computeViewBox(points) {
  const margin = 20;
  /** @type {(axis: "x" | "y", minSize: number) => number[]} */
  const computeRange = (axis, minSize) => {
    const low = points.reduce((value, point) => Math.min(value, point[axis]), Infinity);
    const high = points.reduce((value, point) => Math.max(value, point[axis]), -Infinity);
    const size = Math.max(high - low + 2 * margin, minSize);
    return [(low + high - size) / 2, size];
  };
  const [x, width] = computeRange("x", MIN_VIEW_SIZE.width);
  const [y, height] = computeRange("y", MIN_VIEW_SIZE.height);
  return { x, y, width, height };
}

/** @type {(model: Model, omittedCount: number) => string} */
function describeFigure(model, omittedCount) {
  const { state, view, matches, visibleLinks } = model;
  if (matches?.size === 0) return `No marker matches \u201c${state.search.trim()}\u201d.`;
  const linkCount = view.links.filter((link) => link.isSelected).length;
  const shownCount = [...visibleLinks].filter((index) => view.links[index].isSelected).length;
  const filters = describeFilters(model);
  return [
    view.name !== null && `${view.name}:`,
    `${filters && `${shownCount} of `}${formatCount(linkCount, "link")}${filters}.`,
    state.showsCandidates && `${formatCount(visibleLinks.size - shownCount, "pair")} left out.`,
    omittedCount > 0 && `Not drawn: ${formatCount(omittedCount, "marker")} without a link.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @type {(report: ReportData, fillItems?: Child[]) => Child[]} */
function createFigureLegend({ lineLegend, fillLegend, widthMeaning }, fillItems) {
  const route = [
    { x: 0, y: 8 },
    { x: 34, y: 8 },
  ];
  return [
    ...lineLegend.map(({ text, colour, head, isDashed }) => {
      const shapes = createArcShapes(route, {
        colour,
        head,
        width: 2,
        line: isDashed ? "dashed" : "solid",
      });
      return createLegendItem(text, createSvg("svg", { width: 35, height: 16 }, shapes));
    }),
    lineLegend.length > 0 && createLegendItem(`width: ${widthMeaning}`),
    ...(fillItems ??
      fillLegend.map(({ text, fill }) => createLegendItem(`target: ${text}`, createSwatch(fill)))),
  ];
}

/** @param {Model} model */
function renderFigure(model) {
  const { report, state, view, visibleLinks } = model;
  const emphasis = findEmphasis(model);
  const response = state.marker === null ? null : computeResponseStyle(model, state.marker);
  const links = [...visibleLinks].map((index) => ({ ...view.links[index], index }));
  const ends = new Set(links.flatMap(({ from, to }) => [from, to]));
  const nodes = view.nodes.filter(
    ({ name, isOmitted }) => !isOmitted || ends.has(name) || emphasis.nodes.has(name),
  );
  const boxes = new Map(
    nodes.map((node) => [
      node.name,
      measureBox(node.name, state.positions.get(node.name) ?? node, report.fontSize),
    ]),
  );
  /** @param {string} name */
  const getBox = (name) => /** @type {Box} */ (boxes.get(name));
  const routes = links.map(({ from, to, bend }) => computeRoute(getBox(from), getBox(to), bend));

  const linkElements = links.map((link, position) =>
    createSvg(
      "g",
      { "data-link": link.index, class: !emphasis.links.has(link.index) && "dimmed" },
      [
        createSvg("title", {}, [link.title]),
        createSvg("path", { class: "hit-area", d: formatPath(routes[position]) }),
        ...createArcShapes(routes[position], link),
      ],
    ),
  );
  const nodeElements = nodes.map(({ name, fill, isMeasured }) => {
    const { x, y, halfWidth, halfHeight } = getBox(name);
    const classes = [
      !emphasis.nodes.has(name) && !response?.fills.has(name) && "dimmed",
      (name === state.marker || model.matches?.has(name)) && "selected",
      response?.uncertain.has(name) && "uncertain",
      !isMeasured && "unmeasured",
    ];
    return createSvg("g", { "data-marker": name, class: classes.filter(Boolean).join(" ") }, [
      !isMeasured && createSvg("title", {}, [`${name} was not measured`]),
      createSvg("rect", {
        x: x - halfWidth,
        y: y - halfHeight,
        width: 2 * halfWidth,
        height: 2 * halfHeight,
        rx: 5,
        style: `fill: ${response && isMeasured ? (response.fills.get(name) ?? "white") : fill}`,
      }),
      createSvg("text", { x, y, "font-size": report.fontSize }, [name]),
    ]);
  });

  const isZoomed = nodes.length > MAX_UNZOOMED_NODES && emphasis.nodes.size > 0;
  const corners = nodes
    .filter(({ name }) => !isZoomed || emphasis.nodes.has(name))
    .flatMap(({ name }) => {
      const { x, y, halfWidth, halfHeight } = getBox(name);
      return [
        { x: x - halfWidth, y: y - halfHeight },
        { x: x + halfWidth, y: y + halfHeight },
      ];
    });
  const curves = routes.filter(
    (_, position) => !isZoomed || emphasis.links.has(links[position].index),
  );
  const figure = getTypedElement("figure", SVGSVGElement);
  setViewBox(figure, state.viewBox ?? computeViewBox([...corners, ...curves.flat()]));
  setChildren(figure, [...linkElements, ...nodeElements]);
  getElement("caption").textContent = describeFigure(model, view.nodes.length - nodes.length);
  setChildren(getElement("legend"), createFigureLegend(report, response?.legend));
}

/** @type {(figure: SVGSVGElement, viewBox: Rectangle) => void} */
function setViewBox(figure, { x, y, width, height }) {
  figure.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}
