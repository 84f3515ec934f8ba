// The page's one state, its form in the URL, and the model that is derived from it.
"use strict";

/**
 * The state that a URL fragment stores. A value that `report` lacks gets its default.
 * @param {ReportData} report
 * @param {string} fragment
 * @returns {State}
 */
function parseState(report, fragment) {
  const parameters = new URLSearchParams(fragment.slice(1));
  /** @type {(name: string, length: number) => number | null} */
  const parseIndex = (name, length) => {
    const text = parameters.get(name) ?? "";
    return /^\d+$/.test(text) && Number(text) < length ? Number(text) : null;
  };
  const group = parseIndex("group", report.views.length) ?? 0;
  const view = report.views[group];
  const marker = view.nodes.find(({ name }) => name === parameters.get("marker"))?.name ?? null;
  return {
    group,
    context: parseIndex("context", view.heatmap?.contexts.length ?? 0) ?? 0,
    search: parameters.get("search") ?? "",
    threshold: Math.min(1, Math.max(0, Number(parameters.get("threshold")) || 0)),
    showsCandidates: parameters.has("candidates"),
    marker,
    link: marker === null ? parseIndex("link", view.links.length) : null,
    viewBox: null,
    positions: new Map(),
    sortOrders: {},
    expandedTables: [],
    isPrinting: false,
  };
}

/** @param {State} state */
function serializeState({ group, context, search, threshold, showsCandidates, marker, link }) {
  const values = { group, context, search, threshold, candidates: showsCandidates, marker };
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) parameters.set(name, `${value}`);
  if (link !== null) parameters.set("link", `${link}`);
  return `#${parameters}`;
}

/**
 * The names that equal `search`, or else those that contain it. Null if `search` is blank.
 * @param {string[]} names
 * @param {string} search
 */
function findMatches(names, search) {
  /** @param {string} text */
  const normalize = (text) => text.normalize("NFKC").trim().toLowerCase();
  const query = normalize(search);
  if (query === "") return null;
  const exact = names.filter((name) => normalize(name) === query);
  return new Set(
    exact.length > 0 ? exact : names.filter((name) => normalize(name).includes(query)),
  );
}

/** @type {(matches: Model["matches"], names: string[]) => boolean} */
const matchesAny = (matches, names) => matches === null || names.some((name) => matches.has(name));

/** @type {(report: ReportData, state: State) => Model} */
function deriveModel(report, state) {
  const view = report.views[state.group];
  const matches = findMatches(
    view.nodes.map(({ name }) => name),
    state.search,
  );
  /** @type {Set<number>} */
  const visibleLinks = new Set();
  view.links.forEach(({ from, to, strength, isSelected }, index) => {
    const isEligible = strength >= state.threshold && (isSelected || state.showsCandidates);
    if (isEligible && matchesAny(matches, [from, to])) visibleLinks.add(index);
  });
  // A link that the filters hide is not selected.
  const link = state.link !== null && visibleLinks.has(state.link) ? state.link : null;
  return { report, state: { ...state, link }, view, matches, visibleLinks };
}

/** @type {(model: Model, name: string) => number[]} */
const listVisibleLinksOf = ({ view, visibleLinks }, name) =>
  [...visibleLinks].filter((index) =>
    [view.links[index].from, view.links[index].to].includes(name),
  );

/**
 * The nodes that resolved arcs of the network reach from `start`.
 * @type {(view: View, start: string) => Set<string>}
 */
function findDescendants(view, start) {
  const arcs = Map.groupBy(
    view.links.filter((link) => link.isResolved),
    (link) => link.from,
  );
  const reached = new Set([start]);
  for (const name of reached) for (const { to } of arcs.get(name) ?? []) reached.add(to);
  reached.delete(start);
  return reached;
}

/**
 * What is known of inhibiting `target`. `basis` is the estimate that colours the figure, and is
 * null if there is neither a measurement nor a prediction.
 * @param {View} view
 * @param {string} target
 */
function getInhibition(view, target) {
  const { experiments, shifts, validation } = view.inhibition;
  const experiment = experiments.find((record) => record.target === target);
  const isMeasured = view.nodes.some((node) => node.name === target && node.isMeasured);
  /** @type {"measured" | "predicted" | null} */
  const basis = experiment ? "measured" : validation && isMeasured ? "predicted" : null;
  return {
    basis,
    experiment,
    validation: isMeasured ? validation : null,
    shifts: shifts.filter((record) => record.target === target),
  };
}

/** The active filters, as a phrase that follows a count. @param {Model} model */
function describeFilters({ state, matches }, includesThreshold = true) {
  const search = matches === null ? "" : ` for \u201c${state.search.trim()}\u201d`;
  const hasThreshold = includesThreshold && state.threshold > 0;
  return (
    search + (hasThreshold ? ` with a strength of at least ${state.threshold.toFixed(2)}` : "")
  );
}
