// Events change the state, and the state renders the whole page. No control holds a value of its own.
"use strict";

/** @type {ReportData} */
const report = JSON.parse(getElement("data").textContent);
const controls = {
  group: getTypedElement("group", HTMLSelectElement),
  context: getTypedElement("context", HTMLSelectElement),
  marker: getTypedElement("marker", HTMLSelectElement),
  search: getTypedElement("search", HTMLInputElement),
  threshold: getTypedElement("threshold", HTMLInputElement),
  candidates: getTypedElement("candidates", HTMLInputElement),
};
const figure = getTypedElement("figure", SVGSVGElement);
let model = deriveModel(report, parseState(report, location.hash));

/** Replacing a menu's options would close it, so equal ones stay.
 * @type {(menu: HTMLSelectElement, labels: string[], selectedIndex: number) => void} */
function renderMenu(menu, labels, selectedIndex) {
  const isCurrent =
    menu.length === labels.length &&
    labels.every((label, index) => menu.options[index].textContent === label);
  if (!isCurrent)
    setChildren(
      menu,
      labels.map((label) => new Option(label)),
    );
  menu.selectedIndex = selectedIndex;
}

function renderControls() {
  const { state, view } = model;
  const names = view.nodes.map(({ name }) => name);
  getElement("group-control").hidden = report.views.length < 2;
  renderMenu(
    controls.group,
    report.views.map(({ name }) => name ?? ""),
    state.group,
  );
  renderMenu(controls.context, view.heatmap?.contexts ?? [], state.context);
  renderMenu(
    controls.marker,
    ["none", ...names],
    1 + names.findIndex((name) => name === state.marker),
  );
  // Assigning a value would interrupt an input method's composition.
  if (controls.search.value !== state.search) controls.search.value = state.search;
  controls.threshold.valueAsNumber = state.threshold;
  controls.candidates.checked = state.showsCandidates;
  getElement("threshold-value").textContent = state.threshold.toFixed(2);
}

function renderText() {
  const { state, view } = model;
  /** @type {(title: string, lines: string[]) => Child} */
  const createListSection = (title, lines) =>
    lines.length > 0 &&
    createHtml("section", {}, [
      createText("h2", title),
      createHtml(
        "ul",
        {},
        lines.map((line) => createText("li", line)),
      ),
    ]);
  document.title = view.name === null ? "Network report" : `Network report: ${view.name}`;
  getElement("heading").textContent = document.title;
  setChildren(getElement("design"), [createFactList(view.design)]);
  setChildren(getElement("remarks"), [
    createListSection("What is assumed", view.assumptions),
    createListSection("Notes on this analysis", view.notes),
  ]);
  setChildren(getElement("settings"), [createFactList(view.settings)]);
  if (state.isPrinting) getTypedElement("record", HTMLDetailsElement).open = true;
  getElement("footer").textContent = `Written by pdabc ${report.version}`;
}

function renderPage() {
  const focused = document.activeElement;
  renderControls();
  renderText();
  renderHeatmap(model);
  renderFigure(model);
  renderPanel(model);
  renderTables(model);
  // Focus moves to the focused element's replacement, or else to the panel.
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? getElement("panel")).focus({ preventScroll: true });
  }
}

/** @param {Partial<State>} changes */
function updateState(changes) {
  model = deriveModel(report, { ...model.state, ...changes });
  renderPage();
}

/** Stores the state in the current history entry. Browsers limit how often that may happen. */
function saveState() {
  history.replaceState(null, "", serializeState(model.state));
}

/** Applies `changes` as a new history entry, which the Back button undoes.
 * @param {Partial<State>} changes */
function pushState(changes) {
  const previous = serializeState(model.state);
  updateState(changes);
  const fragment = serializeState(model.state);
  if (fragment !== previous) history.pushState(null, "", fragment);
}

function restoreState() {
  const { positions, sortOrders, expandedTables } = model.state;
  updateState({ ...parseState(report, location.hash), positions, sortOrders, expandedTables });
}

/** @param {Partial<State>} selection A `marker` or a `link`. With neither, nothing is selected. */
function selectItem(selection) {
  pushState({ marker: null, link: null, ...selection });
  getElement("panel").scrollTop = 0;
  if (model.state.marker !== null || model.state.link !== null) {
    getElement("frame").scrollIntoView({ block: "nearest" });
  }
}

/** The panel is about to be hidden or emptied, so its focus moves to the figure. */
function clearSelection() {
  if (getElement("panel").contains(document.activeElement)) figure.focus({ preventScroll: true });
  selectItem({});
}

/** @param {{ clientX: number, clientY: number }} event */
const convertToFigurePoint = ({ clientX, clientY }) =>
  new DOMPoint(clientX, clientY).matrixTransform(figure.getScreenCTM()?.inverse());

/**
 * Scales the view box by `factor` about `centre`, and moves it by `offset`.
 * @type {(change: { factor?: number, centre?: Point, offset?: Point }) => void}
 */
function transformView({ factor = 1, centre, offset = { x: 0, y: 0 } }) {
  const { x, y, width, height } = figure.viewBox.baseVal;
  const fixed = centre ?? { x: x + width / 2, y: y + height / 2 };
  const viewBox = {
    x: fixed.x + (x - fixed.x) * factor + offset.x,
    y: fixed.y + (y - fixed.y) * factor + offset.y,
    width: width * factor,
    height: height * factor,
  };
  model.state.viewBox = viewBox;
  setViewBox(figure, viewBox);
}

/** A press that does not move selects. One that moves drags its node, or else pans.
 * @param {PointerEvent} press */
function handleFigurePress(press) {
  if (press.button !== 0 || !(press.target instanceof Element)) return;
  const { marker, link } = press.target.closest("g")?.dataset ?? {};
  const start = convertToFigurePoint(press);
  const listeners = new AbortController();
  const options = { signal: listeners.signal };
  let hasMoved = false;
  figure.setPointerCapture(press.pointerId);
  figure.addEventListener(
    "pointermove",
    (event) => {
      hasMoved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 4;
      if (!hasMoved) return;
      const { x, y } = convertToFigurePoint(event);
      if (marker === undefined) {
        transformView({ offset: { x: start.x - x, y: start.y - y } });
      } else {
        // This fixes the view box, which would otherwise follow the node.
        transformView({});
        model.state.positions.set(marker, { x, y });
        renderFigure(model);
      }
    },
    options,
  );
  figure.addEventListener(
    "pointerup",
    () => {
      if (!hasMoved)
        selectItem({ marker: marker ?? null, link: link === undefined ? null : Number(link) });
    },
    options,
  );
  figure.addEventListener("lostpointercapture", () => listeners.abort(), options);
}

/** @param {KeyboardEvent} event */
function handleFigureKey(event) {
  const step = figure.viewBox.baseVal.width / 10;
  /** @type {Record<string, Parameters<typeof transformView>[0]>} */
  const changes = {
    ArrowLeft: { offset: { x: -step, y: 0 } },
    ArrowRight: { offset: { x: step, y: 0 } },
    ArrowUp: { offset: { x: 0, y: -step } },
    ArrowDown: { offset: { x: 0, y: step } },
    "+": { factor: 0.8 },
    "-": { factor: 1.25 },
  };
  if (!(event.key in changes) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  transformView(changes[event.key]);
}

/** Handles the buttons that rendering creates. @param {MouseEvent} event */
function handleButtonClick({ target }) {
  if (!(target instanceof HTMLButtonElement)) return;
  const { link, table, column } = target.dataset;
  const { sortOrders, expandedTables } = model.state;
  if (link !== undefined) {
    selectItem({ link: Number(link), viewBox: null });
  } else if (table !== undefined && column !== undefined) {
    const previous = sortOrders[table];
    const sign = previous?.column === Number(column) ? -previous.sign : 1;
    updateState({ sortOrders: { ...sortOrders, [table]: { column: Number(column), sign } } });
  } else if (table !== undefined) {
    const others = expandedTables.filter((id) => id !== table);
    updateState({ expandedTables: expandedTables.includes(table) ? others : [...others, table] });
    getElement(target.id).scrollIntoView({ block: "nearest" });
  }
}

controls.group.addEventListener("change", () => {
  const group = controls.group.selectedIndex;
  const marker =
    report.views[group].nodes.find(({ name }) => name === model.state.marker)?.name ?? null;
  pushState({ group, marker, link: null, context: 0, viewBox: null });
});
controls.context.addEventListener("change", () =>
  pushState({ context: controls.context.selectedIndex }),
);
controls.marker.addEventListener("change", () => {
  selectItem({
    marker: model.view.nodes[controls.marker.selectedIndex - 1]?.name ?? null,
    viewBox: null,
  });
});
controls.search.addEventListener("input", () =>
  updateState({ search: controls.search.value, viewBox: null }),
);
controls.search.addEventListener("keyup", ({ key }) => {
  if (key === "Enter" && model.matches?.size === 1) selectItem({ marker: [...model.matches][0] });
});
controls.threshold.addEventListener("input", () =>
  updateState({ threshold: controls.threshold.valueAsNumber }),
);
controls.candidates.addEventListener("input", () =>
  updateState({ showsCandidates: controls.candidates.checked }),
);
for (const control of [controls.search, controls.threshold, controls.candidates]) {
  control.addEventListener("change", saveState);
}
getElement("reset").addEventListener("click", () => {
  pushState({ ...parseState(report, ""), group: model.state.group });
});
getElement("skip").addEventListener("click", () => {
  getElement("network-heading").scrollIntoView();
  getElement("network-heading").focus();
});
getElement("close").addEventListener("click", clearSelection);
getElement("zoom-in").addEventListener("click", () => transformView({ factor: 1 / 1.5 }));
getElement("zoom-out").addEventListener("click", () => transformView({ factor: 1.5 }));
getElement("zoom-fit").addEventListener("click", () => updateState({ viewBox: null }));
figure.addEventListener("pointerdown", handleFigurePress);
figure.addEventListener("keydown", handleFigureKey);
figure.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    transformView({ factor: Math.exp(event.deltaY / 400), centre: convertToFigurePoint(event) });
  },
  { passive: false },
);
document.addEventListener("click", handleButtonClick);
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") clearSelection();
});
window.addEventListener("popstate", restoreState);
window.addEventListener("beforeprint", () => updateState({ isPrinting: true }));
window.addEventListener("afterprint", () => updateState({ isPrinting: false }));
renderPage();
