// The heat map of treatments by markers.
"use strict";

/** Contexts are shown side by side up to this many columns in all, and otherwise from a menu. */
const MAX_HEATMAP_COLUMNS = 45;

/** @type {(model: Model, heatmap: Heatmap, contexts: number[]) => HTMLElement} */
function createHeatmapTable({ report }, heatmap, contexts) {
  const { treatments, markers, limit } = heatmap;
  const tiles = new Map(
    heatmap.tiles.map((tile) => [`${tile.context} ${tile.row} ${tile.column}`, tile]),
  );
  const ownTiles = heatmap.tiles.filter(({ context }) => contexts.includes(context));
  const rows = [...new Set(ownTiles.map(({ row }) => row))].sort((a, b) => a - b);
  /** @type {(context: number, row: number, column: number) => HTMLElement} */
  const createTile = (context, row, column) => {
    const tile = tiles.get(`${context} ${row} ${column}`);
    const label = `${treatments[row]}, ${markers[column]}: ${tile?.text ?? "not measured"}`;
    return createHtml("td", {
      title: label,
      class: !tile ? "missing" : tile.isTarget ? "target" : tile.isCalled && "called",
      style: tile && `background-color: ${interpolateFill(report.shiftFills, tile.shift / limit)}`,
    });
  };
  /** @param {string} name */
  const createMarkerHeading = (name) =>
    createHtml("th", { scope: "col" }, [createText("span", name)]);
  /** @type {(label: Child, createCells: (context: number) => Child[]) => HTMLElement} */
  const createRow = (label, createCells) =>
    createHtml("tr", {}, [
      createHtml("th", { scope: "row" }, [label]),
      ...contexts.flatMap((context, index) => [
        index > 0 && createHtml("td", { class: "gap" }),
        ...createCells(context),
      ]),
    ]);
  /** @param {number} context */
  const createContextHeading = (context) => [
    createHtml("th", { scope: "colgroup", colspan: markers.length }, [heatmap.contexts[context]]),
  ];
  return createHtml("table", { class: markers.length * contexts.length > 30 && "dense" }, [
    createHtml("thead", {}, [
      heatmap.contexts.length > 1 && createRow(null, createContextHeading),
      createRow(null, () => markers.map(createMarkerHeading)),
    ]),
    createHtml(
      "tbody",
      {},
      rows.map((row) =>
        createRow(treatments[row], (context) =>
          markers.map((_, column) => createTile(context, row, column)),
        ),
      ),
    ),
  ]);
}

/** @param {Model} model */
function renderHeatmap(model) {
  const {
    report,
    state,
    view: { heatmap },
  } = model;
  getElement("heatmap-section").hidden = heatmap === null;
  if (heatmap === null) return;
  const contexts = [...heatmap.contexts.keys()];
  const hasMenu =
    contexts.length > 1 && contexts.length * heatmap.markers.length > MAX_HEATMAP_COLUMNS;
  getElement("context-control").hidden = !hasMenu;
  // Thousands of tiles are slow to lay out, so they are replaced only if their inputs change.
  const container = getElement("heatmap");
  const key = `${state.group} ${state.context} ${state.isPrinting}`;
  if (container.dataset.key !== key) {
    container.dataset.key = key;
    const separate = (state.isPrinting ? contexts : [state.context]).map((context) => [context]);
    const tables = (hasMenu ? separate : [contexts]).map((own) =>
      createHeatmapTable(model, heatmap, own),
    );
    setChildren(container, tables);
  }
  for (const heading of container.querySelectorAll("th[scope=col]")) {
    const name = heading.textContent;
    heading.classList.toggle("highlighted", name === state.marker || !!model.matches?.has(name));
  }

  const [fall, none, rise] = report.shiftFills;
  setChildren(getElement("heatmap-legend"), [
    createLegendItem(`falls by ${heatmap.limit} SD or more`, createSwatch(fall)),
    createLegendItem(`rises by ${heatmap.limit} SD or more`, createSwatch(rise)),
    createLegendItem("a response, beyond chance", createSwatch(none, "called")),
    heatmap.tiles.some((tile) => tile.isTarget) &&
      createLegendItem("a response of the agent's own target", createSwatch(none, "target")),
    container.querySelector(".missing") &&
      createLegendItem("not measured", createSwatch("#cccccc")),
    heatmap.isPartial && createLegendItem("Only the rows and columns that respond most are shown."),
  ]);
}
