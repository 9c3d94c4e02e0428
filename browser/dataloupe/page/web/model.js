import { fill, h, throttled } from "./dom.js";
import { columnName, number, percent, plural, valueName } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";

/** @import { Channel } from "./channel.js" */
/** @import { Content } from "./dom.js" */

/** @typedef {(filters: Record<string, string>) => () => void} Opening */

const MOST_WITH_COUNTS = 20;

/** @param {HTMLElement} root @param {Channel} channel */
export function mountModel(root, channel) {
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  /** @type {Opening} */
  const opening = (filters) => () => channel.send("show", { filters });
  channel.on("model", (model) => {
    const { classes, cells, pairs, perClass, audit } = model;
    const title = classes ? "Most confused" : "Character confusions";
    const legend = `Samples with each label → prediction.${classes ? "" : " ∅ stands for no character."}`;
    const mistakes = pairs.length > 0 && modelCard(title, pairList(pairs, opening), h("p.muted", {}, legend));
    const matrix =
      cells?.length > 0 && modelCard("Confusion matrix", confusionMatrix(classes, cells, opening));
    const table = perClass?.length > 0 && modelCard("Classes", classTable(perClass, opening));
    const hasMany = classes?.length > MOST_WITH_COUNTS;
    root.classList.toggle("many", hasMany);
    fill(
      root,
      figures(model, opening, channel),
      ...(hasMany ? [mistakes, table, matrix] : [matrix, table, mistakes]),
    );
    if (audit?.isRunning) poll();
  });
}

/** @param {string} title @param {...Content} content */
function modelCard(title, ...content) {
  return h("section.card", { "aria-label": title }, h("h2", {}, title), ...content);
}

/** @param {any} model @param {Opening} opening @param {Channel} channel */
function figures({ accuracies, errorRate, classes, matching, filters, audit }, opening, channel) {
  /** @param {string} title @param {number | null} share @param {Content} below */
  const figure = (title, share, below) =>
    h(
      ".figure",
      {},
      h("h3", {}, title),
      h("strong", {}, share === null ? "–" : `${(share * 100).toFixed(2)}%`),
      h("span.muted", {}, below),
    );
  /** @type {[string, number, number | null][]} */
  const [[, count, share], ...others] = accuracies;
  const wrong = h(
    "button.link",
    { onclick: opening({ is_correct: "False" }) },
    plural(Math.round(count * (1 - (share ?? 1))), "mistake"),
  );
  const check =
    audit?.isRunning || audit?.error
      ? progressBar(audit, "Auditing")
      : h("button.link", { onclick: () => channel.send("audit") }, "Run the audit");
  /** @type {string[]} */
  const chosen = filters.flatMap((/** @type {[string, string[]]} */ [name, values]) =>
    values.map((value) => `${columnName(name)} ${valueName(value, name)}`),
  );
  const scope = `${number(count)} of the ${plural(matching, "sample")} ${chosen.length ? `with ${chosen.join(", ")} ` : ""}have a label and a prediction. `;
  return h(
    "section.card.figures",
    { "aria-label": "Accuracy" },
    figure(classes ? "Accuracy" : "Exact matches", share, wrong),
    !classes && figure("Character error rate", errorRate, "edits for each character"),
    ...others.map(([title, samples, own]) => figure(title, own, plural(samples, "sample"))),
    audit && figure("Without leaks", null, check),
    h(
      "p.muted",
      {},
      scope,
      chosen.length > 0 && h("button.link", { onclick: () => channel.send("unfilter") }, "Clear the filter"),
    ),
  );
}

/** @param {[string, number, Record<string, string>][]} pairs @param {Opening} opening */
function pairList(pairs, opening) {
  const rows = pairs.map(([name, count, filters]) => {
    const row = h(
      "button.pair",
      { title: name, onclick: opening(filters) },
      h("span", {}, name),
      number(count),
    );
    row.style.setProperty("--share", count / pairs[0][1]);
    return row;
  });
  return h(".pairs", {}, ...rows);
}

/** Only cells that have samples exist, so a hundred classes do not take ten thousand.
 * @param {string[]} classes @param {[number, number, number][]} cells @param {Opening} opening */
function confusionMatrix(classes, cells, opening) {
  const hasCounts = classes.length <= MOST_WITH_COUNTS;
  const largest = (/** @type {boolean} */ isRight) =>
    cells.reduce((most, [a, b, count]) => ((a === b) === isRight ? Math.max(most, count) : most), 1);
  const tops = [largest(false), largest(true)];
  /** @param {HTMLElement} element @param {number} row @param {number} column */
  const placed = (element, row, column) => {
    element.style.gridArea = `${row + 2} / ${column + 2}`;
    return element;
  };
  const marks = cells.map(([row, column, count]) => {
    const [label, prediction] = [classes[row], classes[column]];
    const title = `${label} predicted as ${prediction}: ${number(count)}`;
    const cell = h(
      row === column ? "button.right" : "button.wrong",
      { title, "aria-label": title, onclick: opening({ label, prediction }) },
      hasCounts && number(count),
    );
    cell.style.setProperty("--share", Math.sqrt(count / tops[Number(row === column)]));
    return placed(cell, row, column);
  });
  const names = classes.flatMap((name, code) => [
    placed(h("span.actual", { title: name }, name), code, -1),
    placed(h("span.claimed", { title: name }, name), -1, code),
  ]);
  const isUpright = hasCounts && classes.every((name) => name.length <= 3);
  const matrix = h(isUpright ? ".matrix.upright" : ".matrix", {}, ...names, ...marks);
  matrix.style.setProperty("--classes", classes.length);
  return h(
    "",
    {},
    matrix,
    h("p.muted", {}, "Rows are labels, and columns predictions. Mistakes have a scale of their own."),
  );
}

/** @param {[string, number, number | null, number | null][]} rows @param {Opening} opening */
function classTable(rows, opening) {
  const cell = (/** @type {string} */ text, /** @type {Record<string, string>} */ filters) =>
    h("td", {}, h("button.link", { onclick: opening(filters) }, text));
  const share = (/** @type {number | null} */ value) => (value === null ? "–" : percent(value));
  const lines = rows.map(([name, samples, precision, recall]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      cell(number(samples), { label: name }),
      cell(share(precision), { prediction: name, is_correct: "False" }),
      cell(share(recall), { label: name, is_correct: "False" }),
    ),
  );
  const head = h("tr", {}, ...["Class", "Samples", "Precision", "Recall"].map((title) => h("th", {}, title)));
  return h(".scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, ...lines)));
}
