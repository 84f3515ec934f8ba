// The panel beside the figure: the evidence for a link, or the response to inhibiting a marker.
"use strict";

/** @type {(link: Link, shifts: AgentShift[]) => HTMLElement} */
function createAgentShiftTable({ from, to }, shifts) {
  /** @type {[string, (record: AgentShift) => string][]} */
  const allColumns = [
    ["Context", ({ series }) => series],
    ["Dose", ({ dose }) => (dose === undefined ? "" : formatDose(dose))],
    [from, ({ startShift }) => (startShift === undefined ? "" : formatDecimal(startShift))],
    [`${to} (95% interval)`, formatEstimate],
  ];
  const columns = allColumns.filter(([, format]) => shifts.some(format));
  return createPlainTable(
    columns.map(([heading]) => heading),
    shifts.map((record) => columns.map(([, format]) => format(record))),
  );
}

/** @type {(model: Model, index: number) => Child[]} */
function createLinkPanel({ report, view }, index) {
  /** @param {{ link: number }} record */
  const isOwn = (record) => record.link === index;
  const link = view.links[index];
  const shifts = view.agentShifts.filter(isOwn);
  const slopes = view.conditionEffects.filter(isOwn);
  return [
    createText("h3", link.title),
    link.summary && createText("p", link.summary, "summary"),
    ...createDoseChart(shifts, view.curves.filter(isOwn), link.to, report.seriesColours),
    createFactList(Object.entries(link.facts).map(([name, text]) => ({ name, text }))),
    ...(shifts.length === 0
      ? []
      : [
          createText("h4", `Shifts with ${shifts[0].agent}, in SD`),
          createAgentShiftTable(link, shifts),
        ]),
    ...(slopes.length === 0
      ? []
      : [
          createText("h4", "Slope within each treatment"),
          createPlainTable(
            ["Treatment", "Slope (95% interval)"],
            slopes.map(({ condition, text }) => [condition, text]),
          ),
        ]),
  ];
}

/** @param {OptionalEstimate | undefined} estimate */
function createEstimateCell(estimate) {
  if (estimate?.shift === undefined) return null;
  return createText(estimate.isClear ? "strong" : "span", formatEstimate(estimate));
}

/** @type {(view: View, marker: string) => Child[]} */
function createInhibitionDetails(view, marker) {
  const { basis, experiment, validation, shifts } = getInhibition(view, marker);
  if (basis === null) {
    const descendants = [...findDescendants(view, marker)];
    return [
      createText(
        "p",
        `This network does not predict the size of a response. ${
          descendants.length > 0
            ? `Arcs lead on to ${descendants.join(", ")}.`
            : "No arc leads on from it."
        }`,
      ),
    ];
  }
  /** @param {InhibitorShift} record */
  const getSize = (record) => Math.abs(record[basis]?.shift ?? 0);
  const records = shifts
    .filter((record) => record.marker !== marker)
    .sort((a, b) => getSize(b) - getSize(a));
  /** @type {("measured" | "predicted")[]} */
  const columns = !experiment
    ? ["predicted"]
    : validation
      ? ["measured", "predicted"]
      : ["measured"];
  const headings = { measured: "Measured", predicted: "Predicted" };
  return [
    createText(
      "p",
      experiment
        ? `Measured in ${experiment.text}.${validation ? " The prediction omits that response, but the network was learned with it." : ""}`
        : "No experiment inhibited it alone, so this is only a prediction.",
    ),
    validation &&
      createHtml("p", { class: "caveat" }, [
        createText("strong", validation.verdict),
        ` ${validation.details}`,
      ]),
    ...(records.length === 0
      ? [
          createText(
            "p",
            experiment
              ? "No other marker responded."
              : "No other marker is predicted to shift by 0.1 SD.",
          ),
        ]
      : [
          createPlainTable(
            ["Marker", ...columns.map((column) => headings[column])],
            records.map((record) => [
              record.marker,
              ...columns.map((column) => createEstimateCell(record[column])),
            ]),
          ),
          createText(
            "p",
            "Shifts in SD, with 95% intervals. Bold ones stand out from no change.",
            "hint",
          ),
        ]),
  ];
}

/** @type {(model: Model, marker: string) => Child[]} */
function createMarkerPanel(model, marker) {
  const { view } = model;
  const isMeasured = view.nodes.some((node) => node.name === marker && node.isMeasured);
  const items = listVisibleLinksOf(model, marker).map((index) =>
    createHtml("li", {}, [createLinkButton(index, view.links[index].title)]),
  );
  return [
    createText("h3", isMeasured ? marker : `${marker} (not measured)`),
    createText("h4", `If ${marker} is inhibited`),
    ...createInhibitionDetails(view, marker),
    createText("h4", `Its links${describeFilters(model)}`),
    items.length > 0 ? createHtml("ul", {}, items) : createText("p", "None."),
  ];
}

/** @param {Model} model */
function renderPanel(model) {
  const { marker, link } = model.state;
  getElement("panel").classList.toggle("open", marker !== null || link !== null);
  if (marker !== null) {
    setChildren(getElement("detail"), createMarkerPanel(model, marker));
  } else if (link !== null) {
    setChildren(getElement("detail"), createLinkPanel(model, link));
  } else {
    setChildren(getElement("detail"), [
      createText(
        "p",
        "Choose a link to see its evidence, or a marker to see what inhibiting it does.",
      ),
      createText(
        "p",
        "Drag to pan or to move a marker, and scroll with Ctrl to zoom. In the figure, " +
          "the arrow keys pan, and + and \u2212 zoom. Escape clears the choice.",
        "hint",
      ),
    ]);
  }
}
