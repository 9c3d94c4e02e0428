import { fill, h } from "./dom.js";
import { histogramBars } from "./histogram_bars.js";
import { histogramPositions } from "./histogram_positions.js";
/** @import { Content } from "./dom.js" */
/** @import { Channel } from "./channel.js" */

/**
 * @typedef {object} Facet
 * @property {string} name
 * @property {string} title
 * @property {string[]} categories
 * @property {number[]} totals
 * @property {string[] | null} colours
 * @property {string[] | null} alphabet Set for the facet of characters by position.
 */

/**
 * @typedef {object} FacetView
 * @property {Content[]} content
 * @property {boolean} isLong Whether it scrolls by itself.
 * @property {(counts: number[], chosen: string[]) => void} update
 */

/** @typedef {(value: string, event: MouseEvent) => void} Toggle */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountHistograms(root, channel) {
  /** @type {ReturnType<typeof section>[]} */
  let sections = [];
  channel.on("facets", (/** @type {{facets: Facet[]}} */ { facets }) => {
    sections = facets.map((facet) => section(facet, channel));
    fill(root, ...sections.map(({ element }) => element));
  });
  channel.on("counts", ({ counts, chosen }) => {
    for (const [i, { update }] of sections.entries()) update(counts[i], chosen[i]);
  });
}

/** @param {Facet} facet @param {Channel} channel */
function section(facet, channel) {
  const { name, title, alphabet } = facet;
  /** @type {Toggle} */
  const toggle = (value, { shiftKey, ctrlKey, metaKey }) => {
    channel.send("toggle", { name, value, keepOthers: Boolean(alphabet) || shiftKey || ctrlKey || metaKey });
  };
  const view = alphabet
    ? histogramPositions(facet, alphabet, toggle)
    : histogramBars(facet, toggle, (value) => channel.send("foresee", { name, value }), channel.signal);
  const clear = h("button.link", { hidden: true, onclick: () => channel.send("clear", { name }) }, "Clear");
  const heading = h("header", { title: "Click to filter. Shift-click to add." }, h("h3", {}, title), clear);
  const element = h("section", { "aria-label": title, "data-facet": name }, heading, ...view.content);
  element.classList.toggle("long", view.isLong);
  return {
    element,
    /** @type {FacetView["update"]} */
    update(counts, chosen) {
      clear.hidden = !chosen.length;
      element.classList.toggle("filtering", chosen.length > 0);
      view.update(counts, chosen);
    },
  };
}
