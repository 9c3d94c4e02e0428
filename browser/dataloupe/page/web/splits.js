import { Charts } from "./charts.js";
import { copyableCode } from "./clipboard.js";
import { fill, h, throttled } from "./dom.js";
import { number, plural } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";
import { balanceTable, splitName } from "./splits_table.js";
import { decodeSprites, drawSprite } from "./sprites.js";

/** @import { Channel } from "./channel.js" */
/** @import { Content } from "./dom.js" */
/** @import { Labels, Showing } from "./splits_table.js" */

const CARD_ROWS = [
  { balance: "Splits", moments: "Pixel mean and standard deviation" },
  { label_counts: "Label counts", label_shares: "Label shares" },
  {
    split_sizes: "Split sizes",
    intensity: "Pixel intensity",
    brightness: "Image brightness",
    image_sizes: "Image sizes",
  },
  { means: "Mean image of each class" },
];

/** @param {HTMLElement} root @param {Channel} channel */
export function mountSplits(root, channel) {
  /** @type {Showing} */
  const showing = (filters) => () => channel.send("show", { filters });
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  /** @type {Record<string, ReturnType<typeof card>>} */
  const cards = {};
  const scope = h("p.scope.muted", { hidden: true });
  fill(root, scope);
  for (const row of CARD_ROWS) {
    for (const [name, title] of Object.entries(row)) cards[name] = card(name, title);
    root.append(h(".row", {}, ...Object.keys(row).map((name) => cards[name].element)));
  }
  const charts = new Charts(root, channel, (filters) => channel.send("show", { filters }));
  /** @type {Labels} */
  let labels;

  channel.on("labels", (message) => {
    labels = message;
    Object.assign(scope, { hidden: !message.scope, textContent: message.scope });
    cards.balance.show(balanceTable(labels, showing));
    root.classList.toggle("many-classes", labels.classes > 30);
    // Their places are kept from the start, so that nothing jumps when the charts arrive.
    if (labels.classes) cards.label_counts.show();
    if (labels.classes && labels.splits.length > 1) cards.label_shares.show();
    if (labels.column === "label") return;
    cards.label_counts.heading.textContent = "Character counts";
    cards.label_shares.heading.textContent = "Character shares";
  });
  channel.on("measuring", ({ job }) => {
    cards.moments.show(progressBar(job, "Measuring pixels"));
    if (!job.error) poll();
  });
  channel.on("pixels", async (pixels, blob) => {
    cards.moments.show(...momentRows(labels, pixels));
    const tiles = (await decodeSprites(pixels.meanHeaders, blob)).map((sprite, i) => {
      const label = pixels.meanLabels[i];
      const canvas = h("canvas", { width: sprite.width, height: sprite.height });
      drawSprite(canvas.getContext("2d"), sprite, 0, 0, sprite.width, sprite.height);
      return h("button", { title: label, onclick: showing({ label }) }, canvas, h("span", {}, label));
    });
    if (tiles.length) cards.means.show(h(".mean-images", {}, ...tiles));
    if (pixels.meanLimit) cards.means.show(`Drawn for up to ${number(pixels.meanLimit)} classes.`);
  });
  channel.on("charts", (message) => {
    const hasLegend = labels.splits.length > 1;
    for (const [name, item] of Object.entries(message.charts)) {
      const names = hasLegend && name !== "split_sizes" ? labels.splits : [];
      fill(cards[name].legend, ...names.map(({ split }) => splitName(labels, split)));
      cards[name].element.hidden = false;
      charts.show(cards[name].body, item);
    }
  });
}

/** @param {string} name @param {string} title */
function card(name, title) {
  const [heading, legend, body] = [h("h2", {}, title), h(".legend"), h(".body")];
  const header = h("header", {}, heading, legend);
  const element = h(`section.card.${name}`, { hidden: true, "aria-label": title }, header, body);
  const show = (/** @type {Content[]} */ ...content) => {
    element.hidden = false;
    fill(body, ...content);
  };
  return { element, heading, legend, body, show };
}

/**
 * @param {Labels} labels
 * @param {{moments: [string, number[][] | null][], samples: number, unreadable: number, onlySize: number[] | null}} pixels
 */
function momentRows(labels, { moments, samples, unreadable, onlySize }) {
  const tuple = (/** @type {number[]} */ values) =>
    `(${values.map((value) => value.toFixed(4)).join(", ")}${values.length === 1 ? "," : ""})`;
  const rows = moments.flatMap(([split, figures]) => {
    if (!figures) return [];
    const code = `mean=${tuple(figures[0])}, std=${tuple(figures[1])}`;
    return [splitName(labels, split), copyableCode(code, `Copy the mean and standard deviation of ${split}`)];
  });
  const facts = [
    `Exact, over every pixel of ${plural(samples - unreadable, "image")}, scaled to 0..1.`,
    onlySize && `Every image is ${onlySize.join("×")}.`,
    unreadable > 0 && `${plural(unreadable, "unreadable image")} left out.`,
  ];
  return [h(".moment-rows", {}, ...rows), h("p.muted", {}, facts.filter(Boolean).join(" "))];
}
