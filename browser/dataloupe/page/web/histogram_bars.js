import { clamp, fill, h, iconButton, onKeys, onResize } from "./dom.js";
import { number, valueName } from "./format.js";

/** @import { Facet, FacetView, Toggle } from "./histograms.js" */

const ROW_PX = 24;
const SPARE_ROWS = 6;
const FEW_BARS = 14;

/**
 * A bar for each category. Only the rows in view exist, so a thousand cost the same as ten.
 * @param {Facet} facet @param {Toggle} toggle
 * @param {(value: string) => void} foresee @param {AbortSignal} signal
 * @returns {FacetView}
 */
export function histogramBars(facet, toggle, foresee, signal) {
  const { categories, totals } = facet;
  const largest = totals.reduce((a, b) => Math.max(a, b), 1);
  const isLong = categories.length > FEW_BARS;
  let counts = totals;
  let chosen = new Set();
  let order = categories.map((_, category) => category);
  let isRanked = false;
  /** The row that Tab lands on; arrows reach the others. */
  let cursor = 0;
  /** @type {Map<number, HTMLElement>} */
  const rows = new Map();

  const canvas = h(".rows");
  const list = h(".list", { onscroll: draw }, canvas);
  const finder = h("input", {
    type: "search",
    placeholder: `Find among ${number(categories.length)}`,
    "aria-label": `Find in ${facet.title}`,
    oninput: () => arrange(true),
  });
  const rank = iconButton("rank", "Largest first", () => {
    isRanked = !isRanked;
    rank.ariaPressed = String(isRanked);
    arrange(true);
  });

  /** @param {boolean} fromTop */
  function arrange(fromTop) {
    const text = finder.value.trim().toLowerCase();
    order = categories.flatMap((name, category) => (name.toLowerCase().includes(text) ? [category] : []));
    if (isRanked) order.sort((a, b) => counts[b] - counts[a]);
    // In a long list, what another filter emptied would bury what is left.
    else if (isLong) order.sort((a, b) => Number(counts[b] > 0) - Number(counts[a] > 0));
    canvas.style.height = `${order.length * ROW_PX}px`;
    cursor = fromTop ? 0 : clamp(cursor, 0, order.length - 1);
    if (fromTop) list.scrollTop = 0;
    draw();
  }

  function draw() {
    const first = isLong ? Math.max(0, Math.floor(list.scrollTop / ROW_PX) - SPARE_ROWS) : 0;
    const length = isLong ? Math.ceil(list.clientHeight / ROW_PX) + 2 * SPARE_ROWS : FEW_BARS;
    const places = new Map(order.slice(first, first + length).map((category, i) => [category, first + i]));
    if (order.length) places.set(order[cursor], cursor);
    for (const [category, row] of rows) {
      if (!places.has(category) && rows.delete(category)) row.remove();
    }
    for (const [category, place] of places) paint(rows.get(category) ?? create(category), category, place);
  }

  /** @param {number} category */
  function create(category) {
    const name = valueName(categories[category], facet.name);
    const onclick = (/** @type {MouseEvent} */ event) => {
      cursor = order.indexOf(category);
      toggle(categories[category], event);
    };
    const onpointerenter = () => foresee(categories[category]);
    const row = h(
      "button.bar",
      { title: name, onclick, onpointerenter },
      h("span.name", {}, name),
      h("span.count"),
    );
    row.style.setProperty("--total", totals[category] / largest);
    if (facet.colours) row.style.setProperty("--colour", facet.colours[category]);
    rows.set(category, canvas.appendChild(row));
    return row;
  }

  /** @param {HTMLElement} row @param {number} category @param {number} place */
  function paint(row, category, place) {
    const [count, total] = [counts[category], totals[category]];
    row.style.top = `${place * ROW_PX}px`;
    row.tabIndex = place === cursor ? 0 : -1;
    row.ariaPressed = String(chosen.has(categories[category]));
    if (row.dataset.count === String(count)) return;
    row.dataset.count = String(count);
    row.style.setProperty("--count", String(count / largest));
    fill(row.children[1], number(count), count !== total && h("span.muted", {}, ` / ${number(total)}`));
  }

  /** @param {number} place */
  function focusRow(place) {
    cursor = clamp(place, 0, order.length - 1);
    draw();
    rows.get(order[cursor])?.focus();
  }

  onKeys(list, {
    ArrowDown: () => focusRow(cursor + 1),
    ArrowUp: () => focusRow(cursor - 1),
    Home: () => focusRow(0),
    End: () => focusRow(order.length),
  });
  if (isLong) onResize(list, signal, draw);

  return {
    isLong,
    content: [isLong && h(".finder", {}, finder, rank), list],
    update(newCounts, newChosen) {
      const hasOthersChanged = newCounts.some((count, category) => count !== counts[category]);
      const added = newChosen.find((value) => !chosen.has(value));
      [counts, chosen] = [newCounts, new Set(newChosen)];
      arrange(isLong && hasOthersChanged);
      // A value that came from the URL or from a chart may lie far down the list.
      const top = order.indexOf(categories.indexOf(added ?? "\0")) * ROW_PX;
      const isOutOfView = () => top < list.scrollTop - ROW_PX || top > list.scrollTop + list.clientHeight;
      if (isLong && top >= 0 && isOutOfView()) list.scrollTop = top - 2 * ROW_PX;
    },
  };
}
