import { fill, h, iconButton, onResize, throttled } from "./dom.js";
import { number, plural } from "./format.js";
import { receiveSamples, sampleTile } from "./strips.js";

/** @import { Channel } from "./channel.js" */
/** @import { Sample, Sent } from "./strips.js" */

/** Each kind's title, how to read its cases, and about how many pictures one has.
 * @type {Record<string, [string, string, number]>} */
const KINDS = {
  leak: ["Leaks", "Each sample beside its twin in training.", 2],
  duplicate: ["Duplicates", "Groups of one picture, the largest first.", 4],
  "label conflict": ["Duplicates whose labels disagree", "", 2],
  "suspect label": [
    "Labels to review",
    "Each beside the nearest samples of the suggested class. These are hints, not verdicts.",
    4,
  ],
  unreadable: ["Unreadable", "", 1],
  blank: ["Blank", "", 1],
  dark: ["Dark", "", 1],
  "blown out": ["Blown out", "", 1],
  blurry: ["Blurry", "", 1],
  "odd size": ["Odd size", "", 1],
  "odd shape": ["Odd shape", "", 1],
  "odd colour mode": ["Odd colour mode", "", 1],
  outlier: ["Outliers", "", 1],
};
const TILE_PX = 76;
const GAP_PX = 4;
const CASE_GAP_PX = 18;

/**
 * A page of one kind's cases, with a slider if it has a threshold.
 * @param {string} kind @param {number | undefined} usual @param {number} aspect @param {Channel} channel
 */
export function findingCard(kind, usual, aspect, channel) {
  const [title, hint, pictures] = KINDS[kind];
  const tilePx = Math.round(TILE_PX * Math.max(1, aspect) ** 0.5);
  let [first, perPage, total, seq] = [0, 0, 0, 0];
  const show = (/** @type {number | null} */ row) => () => channel.send("show", { kind, row });

  /** @param {number | null} from Null asks for the cases nearest the threshold. */
  function ask(from) {
    const threshold = slider ? slider.valueAsNumber : null;
    channel.send("cases", { kind, threshold, first: from, count: perPage, seq: ++seq });
  }

  const askForWeakest = throttled(40, () => ask(null));
  const value = h("output", {}, usual?.toFixed(2));
  const oninput = () => {
    value.textContent = slider.valueAsNumber.toFixed(2);
    askForWeakest();
  };
  const range = { type: "range", min: Math.min(0.5, usual ?? 1), max: 1, step: 0.01, value: usual };
  const slider =
    usual && h("input", { ...range, "aria-label": `Threshold for ${title.toLowerCase()}`, oninput });
  const [count, place, body] = [
    h("button.link", { onclick: show(null) }),
    h("span.muted.place"),
    h(".cases"),
  ];
  const previous = iconButton("left", "Previous cases", () => ask(first - perPage));
  const next = iconButton("right", "Next cases", () => ask(first + perPage));
  const pager = h(".pager", { hidden: true }, place, previous, next);
  const element = h(
    pictures > 1 ? "section.card" : "section.card.narrow",
    { "aria-label": title },
    h(
      "header",
      {},
      h("h2", {}, title),
      count,
      h("span.muted.hint", {}, hint),
      slider && h("label", {}, "Threshold", slider, value),
      pager,
    ),
    body,
  );
  body.style.setProperty("--tile", `${tilePx}px`);
  onResize(body, channel.signal, () => {
    const [gap, lines] = pictures > 1 ? [CASE_GAP_PX, 2] : [GAP_PX, 1];
    const across = Math.floor((body.clientWidth + gap) / (pictures * (tilePx + GAP_PX) - GAP_PX + gap));
    const fitting = Math.min(48, Math.max(1, across) * lines);
    if (!body.clientWidth || fitting === perPage) return;
    perPage = fitting;
    ask(first);
  });

  /** @param {{rows: number[], caption: string}} shown @param {Map<number, Sample>} samples */
  function caseFigure({ rows, caption }, samples) {
    const tiles = rows.map((row) => {
      const sample = /** @type {Sample} */ (samples.get(row));
      const where = pictures > 1 && kind !== "suspect label" && sample.split !== "all" && sample.split;
      return sampleTile(sample, [sample.label, where], { aspect: Math.max(1, aspect), onclick: show(row) });
    });
    return h(
      "figure",
      { "data-kind": kind },
      caption && h("figcaption", {}, caption),
      h(".tiles", {}, ...tiles),
    );
  }

  return {
    element,
    /** @param {{samples: number, cases: number, first: number}} counted */
    showCount(counted) {
      [first, total] = [counted.first, counted.cases];
      count.textContent = plural(counted.samples, "sample");
      place.textContent = `${number(first + 1)}–${number(Math.min(first + perPage, total))} of ${number(total)}`;
      pager.hidden = total <= perPage;
      previous.ariaDisabled = String(first === 0);
      next.ariaDisabled = String(first + perPage >= total);
    },
    /** @param {{seq: number, cases: any[], samples: Sent[]}} message @param {Uint8Array<ArrayBuffer>} blob */
    async showCases(message, blob) {
      const samples = await receiveSamples(message.samples, blob);
      if (message.seq !== seq) return;
      const figures = message.cases.map((shown) => caseFigure(shown, samples));
      fill(body, ...figures, !total && h("p.muted", {}, "None at this threshold."));
    },
  };
}
