import { copyableCode } from "./clipboard.js";
import { fill, h, throttled } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";
import { decodeSprites, drawSprite } from "./sprites.js";

/** @import { Content } from "./dom.js" */
/** @import { Channel } from "./panel.js" */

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
 * @property {string[]} colours
 */

/** @typedef {(filters: Record<string, string>) => () => void} Showing */

const MOST_NAMED = 12;

/** @param {HTMLElement} root @param {Channel} channel */
export function mountSplits(root, channel) {
  /** @type {Showing} */
  const showing = (filters) => () => channel.send("show", { filters });
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  const chart = (/** @type {string} */ name, /** @type {string} */ title) =>
    card(name, title, h(".chart", {}, channel.child(name)));
  const cards = {
    balance: card("balance", "Splits"),
    sizes: chart("sizes", "Split sizes"),
    counts: chart("counts", "Label counts"),
    shares: chart("shares", "Label shares"),
    moments: card("moments", "Pixel mean and standard deviation"),
    intensity: chart("intensity", "Pixel intensity"),
    brightness: chart("brightness", "Image brightness"),
    dimensions: chart("dimensions", "Image sizes"),
    means: card("means", "Mean image of each class"),
  };
  const row = (/** @type {{element: HTMLElement}[]} */ ...some) =>
    h(".row", {}, ...some.map(({ element }) => element));
  fill(
    root,
    row(cards.balance, cards.moments),
    row(cards.counts, cards.shares),
    row(cards.sizes, cards.intensity, cards.brightness, cards.dimensions),
    row(cards.means),
  );
  /** @type {Labels} */
  let labels;

  channel.on("labels", (message) => {
    labels = message;
    const noun = labels.column === "label" ? "Label" : "Character";
    const legend = () =>
      labels.splits.length > 1 && h(".legend", {}, ...labels.splits.map((_, i) => splitName(labels, i)));
    cards.balance.show(balanceTable(labels, showing));
    if (labels.splits.length > 1) cards.sizes.show();
    cards.counts.retitle(`${noun} counts`, legend());
    cards.shares.retitle(`${noun} shares`, legend());
    cards.intensity.retitle("Pixel intensity", legend());
    cards.brightness.retitle("Image brightness", legend());
    root.classList.toggle("many-classes", labels.classes > 30);
    if (labels.classes) cards.counts.show();
    if (labels.classes && labels.splits.length > 1) cards.shares.show();
  });
  channel.on("measuring", ({ job }) => {
    cards.moments.show(progressBar(job, "Measuring pixels"));
    if (!job.error) poll();
  });
  channel.on("pixels", async (pixels, blob) => {
    cards.moments.show(...momentRows(labels, pixels));
    if (pixels.moments.some(Boolean)) {
      cards.intensity.show();
      cards.brightness.show();
      if (!pixels.onlySize) cards.dimensions.show();
    }
    if (pixels.meanLimit)
      cards.means.show(h("p.muted", {}, `Drawn for up to ${number(pixels.meanLimit)} classes.`));
    const sprites = await decodeSprites(pixels.meanHeaders, blob);
    const tiles = sprites.map((sprite, i) => {
      const [label, canvas] = [
        pixels.meanLabels[i],
        h("canvas", { width: sprite.width, height: sprite.height }),
      ];
      drawSprite(canvas.getContext("2d"), sprite, 0, 0, sprite.width, sprite.height);
      return h("button", { title: label, onclick: showing({ label }) }, canvas, h("span", {}, label));
    });
    if (tiles.length) cards.means.show(h(".mean-images", {}, ...tiles));
  });
}

/** @param {string} name @param {string} title @param {Content} [fixed] */
function card(name, title, fixed) {
  const [heading, body] = [h("header", {}, h("h2", {}, title)), h(".body")];
  const element = h(`section.card.${name}`, { hidden: true, "aria-label": title }, heading, body, fixed);
  return {
    element,
    show(/** @type {Content[]} */ ...content) {
      element.hidden = false;
      fill(body, ...content);
    },
    retitle: (/** @type {string} */ text, /** @type {Content} */ legend) =>
      fill(heading, h("h2", {}, text), legend),
  };
}

/** @param {Labels} labels @param {number} index */
function splitName({ splits, colours }, index) {
  const swatch = h("i.swatch");
  swatch.style.background = colours[index];
  return h("span.split", {}, swatch, splits[index].split);
}

/** @param {Labels} labels @param {Showing} showing */
function balanceTable(labels, showing) {
  const { column, classes, reference, splits } = labels;
  const total = splits.reduce((sum, { samples }) => sum + samples, 0);
  const link = (/** @type {string} */ text, /** @type {Record<string, string>} */ filters) =>
    h("button.link", { onclick: showing(filters) }, text);
  const kinds = column === "label" ? "Classes" : "Characters";
  const hasUnlabelled = classes > 0 && splits.some(({ unlabelled }) => unlabelled);
  const compares = classes > 0 && splits.length > 1;
  /** @type {[boolean, string, (split: Balance, index: number) => Content][]} */
  const all = [
    [true, "Split", (_, i) => splitName(labels, i)],
    [true, "Samples", ({ split, samples }) => link(number(samples), { split })],
    [true, "Share", ({ samples }) => percent(samples / total)],
    [
      hasUnlabelled,
      "Unlabelled",
      ({ split, unlabelled }) => link(number(unlabelled), { split, [column]: "" }),
    ],
    [
      classes > 0,
      kinds,
      ({ missing, imbalance }) => imbalance && `${number(classes - missing.length)} of ${number(classes)}`,
    ],
    [classes > 0, "Imbalance", ({ imbalance }) => imbalance && `${imbalance.toFixed(2)}×`],
    [compares, `Shift from ${reference}`, ({ distance }) => (distance === null ? null : percent(distance))],
  ];
  const columns = all.filter(([isShown]) => isShown);
  const head = h("tr", {}, ...columns.map(([, title]) => h("th", { scope: "col" }, title)));
  const rows = splits.map((split, i) =>
    h("tr", {}, ...columns.map(([, , cell]) => h("td", {}, cell(split, i) ?? "–"))),
  );
  const gaps = splits.map(({ split, missing }) => {
    const names = missing.slice(0, MOST_NAMED).flatMap((name) => [" ", link(name, { [column]: name })]);
    const rest = missing.length > MOST_NAMED && ` and ${number(missing.length - MOST_NAMED)} more`;
    return missing.length > 0 && h("p.missing", {}, `Missing from ${split}:`, ...names, rest);
  });
  const key = [
    classes > 0 && "Imbalance is the largest count over the smallest.",
    compares && `Shift is the share of labels that would have to change to match ${reference}.`,
  ];
  return h(
    "",
    {},
    h("table", {}, h("thead", {}, head), h("tbody", {}, ...rows)),
    ...gaps,
    h("p.muted", {}, key.filter(Boolean).join(" ")),
  );
}

/**
 * @param {Labels} labels
 * @param {{moments: ([number[], number[]] | null)[], unreadable: number, onlySize: number[] | null}} pixels
 */
function momentRows(labels, { moments, unreadable, onlySize }) {
  const tuple = (/** @type {number[]} */ values) =>
    `(${values.map((value) => value.toFixed(4)).join(", ")}${values.length === 1 ? "," : ""})`;
  const rows = moments.flatMap((each, i) => {
    const label = `Copy the mean and standard deviation of ${labels.splits[i].split}`;
    return each
      ? [splitName(labels, i), copyableCode(`mean=${tuple(each[0])}, std=${tuple(each[1])}`, label)]
      : [];
  });
  const facts = [
    "Exact, over every pixel scaled to 0..1.",
    onlySize && `Every image is ${onlySize.join("×")}.`,
    unreadable > 0 && `${plural(unreadable, "unreadable image")} left out.`,
  ];
  return [h(".moment-rows", {}, ...rows), h("p.muted", {}, facts.filter(Boolean).join(" "))];
}
