import { clamp, h, onKeys } from "./dom.js";
import { number } from "./format.js";
/** @import { Facet, FacetView, Toggle } from "./histograms.js" */

/**
 * A row for each character and a column for each place in the text, shaded by count.
 * @param {Facet} facet @param {string[]} alphabet @param {Toggle} toggle
 * @returns {FacetView}
 */
export function histogramPositions({ categories, totals }, alphabet, toggle) {
  const places = categories.length / alphabet.length;
  let cursor = 0;
  /** @type {HTMLElement[]} */
  const cells = categories.map((value, category) => {
    const onclick = (/** @type {MouseEvent} */ event) => {
      focusCell(category);
      toggle(value, event);
    };
    return h("button.cell", { tabindex: category ? -1 : 0, "data-value": value, onclick });
  });
  const table = h(
    ".positions",
    {},
    h("span"),
    ...Array.from({ length: places }, (_, i) => h("span", {}, i + 1)),
  );
  table.style.setProperty("--places", places);
  alphabet.forEach((character, row) => {
    table.append(
      h("span", {}, character),
      ...cells.filter((_, category) => category % alphabet.length === row),
    );
  });

  /** @param {number} category */
  function focusCell(category) {
    cells[cursor].tabIndex = -1;
    cursor = clamp(category, 0, cells.length - 1);
    cells[cursor].tabIndex = 0;
    cells[cursor].focus();
  }
  onKeys(table, {
    ArrowDown: () => focusCell(cursor + 1),
    ArrowUp: () => focusCell(cursor - 1),
    ArrowRight: () => focusCell(cursor + alphabet.length),
    ArrowLeft: () => focusCell(cursor - alphabet.length),
  });

  return {
    isLong: alphabet.length > 14,
    content: [h(".list", {}, table)],
    update(counts, chosen) {
      const largest = counts.reduce((a, b) => Math.max(a, b), 1);
      cells.forEach((cell, category) => {
        const [count, place] = [counts[category], Math.floor(category / alphabet.length) + 1];
        const character = alphabet[category % alphabet.length];
        cell.title = `${character} in place ${place}: ${number(count)} / ${number(totals[category])}`;
        cell.ariaLabel = cell.title;
        cell.ariaPressed = String(chosen.includes(categories[category]));
        cell.textContent = count && places <= 6 && largest < 10 ** (9 - places) ? number(count) : "";
        cell.style.setProperty("--count", String(count / largest));
      });
    },
  };
}
