import { findingCard } from "./audit_card.js";
import { fill, h } from "./dom.js";
import { number, plural } from "./format.js";
import { workPanel } from "./progress.js";

/** @import { Channel } from "./channel.js" */

/**
 * @typedef {object} Summary
 * @property {number} samples
 * @property {string} features
 * @property {number} aspect
 * @property {[string, string, string][]} findings The kind, its samples, and the rest of the sentence.
 * @property {string} passed
 * @property {string[]} caveats
 * @property {string[]} kinds Those that get a card.
 * @property {Record<string, number>} thresholds
 */

const GRAVE = ["leak", "label conflict", "unreadable"];

/** @param {HTMLElement} root @param {Channel} channel */
export function mountAudit(root, channel) {
  /** @type {Map<string, ReturnType<typeof findingCard>>} */
  let cards = new Map();
  fill(root, workPanel(channel, "audit"));
  channel.on("summary", (/** @type {Summary} */ summary) => {
    const { kinds, thresholds, aspect } = summary;
    cards = new Map(kinds.map((kind) => [kind, findingCard(kind, thresholds[kind], aspect, channel)]));
    fill(
      root,
      h(".cards", {}, summaryCard(summary, channel), ...[...cards.values()].map(({ element }) => element)),
    );
  });
  channel.on("excluded", (/** @type {{counts: [number, number][]}} */ { counts }) => {
    root.querySelectorAll(".excluded").forEach((note, place) => {
      const [excluded, total] = counts[place];
      note.textContent = excluded ? ` ${excluded === total ? "All" : number(excluded)} excluded.` : "";
      note.parentElement?.classList.toggle("passed", excluded === total);
    });
  });
  channel.on("count", (message) => cards.get(message.kind)?.showCount(message));
  channel.on("cases", (message, blob) => cards.get(message.kind)?.showCases(message, blob));
}

/** @param {Summary} summary @param {Channel} channel */
function summaryCard({ samples, features, findings, passed, caveats }, channel) {
  const items = findings.map(([kind, subject, text], place) => {
    const link = h("button.link", { onclick: () => channel.send("finding", { number: place }) }, subject);
    return h(GRAVE.includes(kind) ? "li.grave" : "li", {}, link, ` ${text}`, h("strong.excluded"));
  });
  return h(
    "section.card.summary",
    { "aria-label": "Summary" },
    h(
      "header",
      {},
      h("h2", {}, `Audit of ${plural(samples, "sample")}`),
      h("span.muted", {}, `with ${features}`),
    ),
    h(
      "ul",
      {},
      ...items,
      passed && h("li.passed", {}, passed),
      ...caveats.map((line) => h("li.caveat", {}, line)),
    ),
  );
}
