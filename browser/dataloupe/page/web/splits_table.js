import { h } from "./dom.js";
import { number, percent } from "./format.js";

/** @import { Content } from "./dom.js" */

/**
 * @typedef {object} Balance
 * @property {string} split
 * @property {number} samples
 * @property {number} unlabelled
 * @property {string[]} missing
 * @property {number | null} imbalance
 * @property {number | null} distance
 */

/**
 * @typedef {object} Labels
 * @property {string} column
 * @property {number} classes
 * @property {string | null} reference
 * @property {Balance[]} splits
 * @property {Record<string, string>} colours
 */

/** @typedef {(filters: Record<string, string>) => () => void} Showing */

const MOST_NAMED = 1000;

/** @param {Labels} labels @param {string} split */
export function splitName({ colours }, split) {
  const swatch = h("i.swatch");
  swatch.style.background = colours[split];
  return h("span.split", {}, swatch, split);
}

/** @param {Labels} labels @param {Showing} showing */
export function balanceTable(labels, showing) {
  const { column, classes, reference, splits } = labels;
  const total = splits.reduce((sum, { samples }) => sum + samples, 0);
  const link = (/** @type {string} */ text, /** @type {Record<string, string>} */ filters) =>
    h("button.link", { onclick: showing(filters) }, text);
  const present = (/** @type {Balance} */ { missing, imbalance }) =>
    imbalance && `${number(classes - missing.length)} of ${number(classes)}`;
  const hasUnlabelled = classes > 0 && splits.some(({ unlabelled }) => unlabelled);
  const compares = classes > 0 && splits.length > 1;
  /** @type {[boolean, string, (split: Balance) => Content][]} */
  const all = [
    [true, "Split", ({ split }) => splitName(labels, split)],
    [true, "Samples", ({ split, samples }) => link(number(samples), { split })],
    [true, "Share", ({ samples }) => percent(samples / total)],
    [hasUnlabelled, "Unlabelled", ({ split, unlabelled }) => link(number(unlabelled), { split, label: "" })],
    [classes > 0, column === "label" ? "Classes" : "Characters", present],
    [classes > 0, "Imbalance", ({ imbalance }) => imbalance && `${imbalance.toFixed(2)}×`],
    [compares, `Shift from ${reference}`, ({ distance }) => (distance === null ? null : percent(distance))],
  ];
  const columns = all.filter(([isShown]) => isShown);
  const head = h("tr", {}, ...columns.map(([, title]) => h("th", { scope: "col" }, title)));
  const cells = (/** @type {Balance} */ split) =>
    columns.map(([, , cell]) => h("td", {}, cell(split) ?? "–"));
  const body = splits.map((split) => h("tr", {}, ...cells(split)));
  const gaps = splits.map(({ split, missing }) => {
    const names = missing.slice(0, MOST_NAMED).flatMap((name) => [" ", link(name, { [column]: name })]);
    const rest = missing.length > MOST_NAMED && ` and ${number(missing.length - MOST_NAMED)} more`;
    return missing.length > 0 && h("p.missing", {}, `Missing from ${split}:`, ...names, rest);
  });
  const key = [
    classes > 0 && "Imbalance is the largest count over the smallest.",
    compares && ` Shift is the share of labels that would have to change to match ${reference}.`,
  ];
  const table = h("table", {}, h("thead", {}, head), h("tbody", {}, ...body));
  return h("", {}, table, ...gaps, h("p.muted", {}, ...key));
}
