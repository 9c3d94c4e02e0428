import { dialog, h } from "./dom.js";

/** @type {Record<string, [string, string][]>} */
const SHORTCUTS = {
  Grid: [
    ["← ↑ → ↓", "Move"],
    ["PgUp PgDn Home End", "Move further"],
    ["Enter", "Inspect"],
    ["Space", "Select, or unselect"],
    ["Shift+arrows", "Select a range"],
    ["Ctrl+A", "Select all that match"],
    ["Esc", "Close the inspector, then clear the selection"],
  ],
  Anywhere: [
    ["/", "Search"],
    ["+ - 0", "Zoom the inspector or the map, and fit"],
    ["?", "Show these keys"],
  ],
  Review: [
    ["K", "Keep the label"],
    ["A", "Accept the suggested label"],
    ["L", "Relabel"],
    ["T", "Tag"],
    ["X", "Exclude, or include again"],
    ["R", "Reset"],
    ["U Y", "Undo and redo"],
  ],
};

/** @param {boolean} hasReview */
export function shortcutsDialog(hasReview) {
  const groups = Object.entries(SHORTCUTS).filter(([title]) => hasReview || title !== "Review");
  const row = (/** @type {[string, string]} */ [keys, effect]) => [
    h("dt", {}, ...keys.split(" ").map((key) => h("kbd", {}, key))),
    h("dd", {}, effect),
  ];
  const sections = groups.flatMap(([title, rows]) => [h("h3", {}, title), h("dl", {}, ...rows.flatMap(row))]);
  return dialog("Keyboard shortcuts", h(".about.keys", { tabindex: 0 }, ...sections));
}
