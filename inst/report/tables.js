// Sortable tables, filtered as the figure is.
"use strict";

const COLLAPSED_ROW_COUNT = 25;
const collator = new Intl.Collator("en", { numeric: true });

/** Cells that begin with a number are compared by it. @type {(a: string, b: string) => number} */
const compareCells = (a, b) => parseFloat(a) - parseFloat(b) || collator.compare(a, b);

/** @type {(model: Model, table: Table) => TableRow[]} */
function selectRows({ state, matches, visibleLinks }, table) {
  const rows = table.rows.filter(({ link, markers }) =>
    link !== undefined ? visibleLinks.has(link) : !markers || matchesAny(matches, markers),
  );
  const order = state.sortOrders[table.id];
  if (!order) return rows;
  return rows.sort(
    (a, b) => order.sign * compareCells(a.cells[order.column], b.cells[order.column]),
  );
}

/** @type {(model: Model, table: Table, rows: TableRow[]) => HTMLElement} */
function createSortableTable({ state }, { id, columns }, rows) {
  const order = state.sortOrders[id];
  const headings = columns.map((heading, column) => {
    const direction = order?.column === column && (order.sign > 0 ? "ascending" : "descending");
    const attributes = { id: `${id}-sort-${column}`, "data-table": id, "data-column": column };
    // Chromium repeats a header on each printed page only if it holds no button.
    const label = state.isPrinting ? heading : createHtml("button", attributes, [heading]);
    return createHtml("th", { scope: "col", "aria-sort": direction }, [label]);
  });
  const body = rows.map(({ cells, link }) =>
    createHtml(
      "tr",
      { class: link === state.link && "highlighted" },
      cells.map((text, column) =>
        createHtml("td", {}, [
          column === 0 && link !== undefined ? createLinkButton(link, text) : text,
        ]),
      ),
    ),
  );
  return createHtml("table", {}, [
    createHtml("thead", {}, [createHtml("tr", {}, headings)]),
    createHtml("tbody", {}, body),
  ]);
}

/** @type {(model: Model, table: Table) => HTMLElement} */
function createTableSection(model, table) {
  const { state } = model;
  const { id, title, description } = table;
  const rows = selectRows(model, table);
  const isExpanded = state.isPrinting || state.expandedTables.includes(id);
  const { link, markers } = table.rows[0] ?? {};
  const filters = link !== undefined || markers ? describeFilters(model, link !== undefined) : "";
  return createHtml("section", { id, class: "listing" }, [
    createText("h2", title),
    createText("p", description),
    (filters || rows.length === 0) &&
      createText(
        "p",
        `${rows.length > 0 ? formatCount(rows.length, "row") : "None"}${filters}.`,
        "count",
      ),
    rows.length > 0 &&
      createHtml("div", { class: "scroller" }, [
        createSortableTable(model, table, isExpanded ? rows : rows.slice(0, COLLAPSED_ROW_COUNT)),
      ]),
    rows.length > COLLAPSED_ROW_COUNT &&
      createHtml("button", { id: `${id}-expand`, class: "screen-only", "data-table": id }, [
        isExpanded
          ? `Show the first ${COLLAPSED_ROW_COUNT}`
          : `Show all ${formatCount(rows.length, "row")}`,
      ]),
  ]);
}

/** @param {Model} model */
function renderTables(model) {
  const { report, view } = model;
  setChildren(getElement("agent-table"), [view.agents && createTableSection(model, view.agents)]);
  const tables = [report.differences, ...view.tables];
  setChildren(
    getElement("tables"),
    tables.map((table) => table && createTableSection(model, table)),
  );
}
