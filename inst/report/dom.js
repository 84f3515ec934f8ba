// Element construction and formatting. Users' text is only ever set as text, never as HTML.
"use strict";

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Replaces the children of `parent`, skipping those that are false, null or undefined.
 * @param {Element} parent
 * @param {Child[]} children
 */
function setChildren(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  parent.replaceChildren(fragment);
}

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes False and undefined values are not set.
 * @param {Child[]} children
 */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    // The content security policy refuses the style attribute, and allows the CSS object model.
    if (name === "style") element.style.cssText = String(value);
    else element.setAttribute(name, String(value));
  }
  setChildren(element, children);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, children?: Child[]) => HTMLElement} */
const createHtml = (tag, attributes = {}, children = []) =>
  populateElement(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, children?: Child[]) => SVGElement} */
const createSvg = (tag, attributes = {}, children = []) =>
  populateElement(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );

/** @type {(tag: string, text: string, className?: string) => HTMLElement} */
const createText = (tag, text, className) => createHtml(tag, { class: className }, [text]);

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
function getTypedElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`#${id} is not a ${type.name}.`);
  return element;
}

/** @param {string} id */
const getElement = (id) => getTypedElement(id, HTMLElement);

/** @param {Fact[]} facts */
function createFactList(facts) {
  const items = facts.flatMap(({ name, text }) => [createText("dt", name), createText("dd", text)]);
  return createHtml("dl", {}, items);
}

/** @type {(headings: string[], rows: Child[][]) => HTMLElement} */
function createPlainTable(headings, rows) {
  /** @type {(tag: string, cells: Child[]) => HTMLElement} */
  const createRow = (tag, cells) =>
    createHtml(
      "tr",
      {},
      cells.map((cell) => createHtml(tag, {}, [cell])),
    );
  return createHtml("table", {}, [
    createHtml("thead", {}, [createRow("th", headings)]),
    createHtml(
      "tbody",
      {},
      rows.map((cells) => createRow("td", cells)),
    ),
  ]);
}

/** @type {(index: number, text: string) => HTMLElement} */
const createLinkButton = (index, text) =>
  createHtml("button", { class: "link", "data-link": index }, [text]);

/** @type {(text: string, symbol?: Child) => HTMLElement} */
const createLegendItem = (text, symbol) => createHtml("li", {}, [symbol, text]);

/** @type {(fill: string, className?: string) => HTMLElement} */
const createSwatch = (fill, className = "") =>
  createHtml("span", { class: `swatch ${className}`, style: `background-color: ${fill}` });

/** @type {(count: number, noun: string) => string} */
const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value */
const formatDecimal = (value) => value.toFixed(2).replace("-0.00", "0.00");

/** @param {Estimate} estimate */
const formatEstimate = ({ shift, lower, upper }) =>
  `${formatDecimal(shift)} (${formatDecimal(lower)} to ${formatDecimal(upper)})`;

/** @param {number} dose */
const formatDose = (dose) => String(Number(dose.toPrecision(3)));

/**
 * @param {ReportData["shiftFills"]} fills
 * @param {number} fraction From -1 for the largest fall to 1 for the largest rise. It is clamped.
 */
function interpolateFill([fall, none, rise], fraction) {
  const percentage = Math.round(100 * Math.min(1, Math.abs(fraction)));
  return `color-mix(in srgb, ${fraction < 0 ? fall : rise} ${percentage}%, ${none})`;
}
