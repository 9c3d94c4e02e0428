import { copyText } from "./clipboard.js";
import { fill, h, icon, iconButton, throttled } from "./dom.js";
import { columnName, number, plural, valueName } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";
/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountToolbar(root, channel) {
  const parts = [chips, tally, selection, order, tileSettings, status].map((part) => part(channel));
  const [filters, count, selected, sorting, tiles, below] = parts.map(({ element }) => element);
  fill(root, h(".strip", {}, count, filters, selected, sorting, tiles), below);
  channel.on("toolbar", (state) => {
    for (const { update } of parts) update(state);
  });
}

/** @typedef {{element: HTMLElement, update: (state: any) => void}} Control */

/** @param {Channel} channel @returns {Control} */
function chips(channel) {
  const element = h(".chips");
  /** @param {string} name @param {string} value @param {() => void} onclick */
  const chip = (name, value, onclick) => {
    const title = `Remove the filter ${name}: ${value}`;
    const prefix = !["label", "split"].includes(name) && h("span.muted", {}, `${columnName(name)} `);
    return h(
      "button.chip",
      { title, "aria-label": title, onclick },
      h("span", {}, prefix, value),
      icon("close"),
    );
  };
  return {
    element,
    /** @param {{filters: [string, string[]][], search: string, like?: string}} state */
    update({ filters, search, like }) {
      const all = filters.flatMap(([name, values]) =>
        values.map((value) =>
          chip(name, valueName(value, name), () => channel.send("remove", { name, value })),
        ),
      );
      if (like)
        all.push(chip("like", like.split("/").pop() ?? like, () => channel.send("sort", { sort: null })));
      if (search) all.push(chip("search", search, () => channel.send("unsearch")));
      fill(
        element,
        ...all,
        all.length > 1 && h("button.link", { onclick: () => channel.send("unfilter") }, "Clear all"),
      );
    },
  };
}

/** @returns {Control} */
function tally() {
  const element = h(".tally", { role: "status" });
  return {
    element,
    update({ count, total, measuring }) {
      if (measuring && !count) fill(element, h("span.muted", {}, `… of ${number(total)}`));
      else if (count === total) fill(element, plural(total, "sample"));
      else fill(element, number(count), h("span.muted", {}, ` of ${number(total)}`));
    },
  };
}

/** @param {Channel} channel @returns {Control} */
function selection(channel) {
  const count = h("span.selected");
  const copy = iconButton("copy", "Copy the selected ids", () => channel.send("copy"));
  const clear = iconButton("close", "Clear the selection", () => channel.send("select", { isAll: false }));
  const all = h("button.link", { onclick: () => channel.send("select", { isAll: true }) }, "Select all");
  channel.on("clipboard", ({ text }) => copyText(text, copy));
  return {
    element: h(".group", {}, all, count, copy, clear),
    update(state) {
      count.textContent = `${number(state.selected)} selected`;
      count.hidden = clear.hidden = !state.selected;
      copy.hidden = !state.selected || !state.canCopy;
      all.hidden = !state.count || state.selected > 0;
    },
  };
}

/** @param {Channel} channel @returns {Control} */
function order(channel) {
  let isDescending = false;
  const sortBy = (/** @type {boolean} */ descending) => {
    channel.send("sort", { sort: column.value ? `${descending ? "-" : ""}${column.value}` : null });
  };
  const column = h("select", { "aria-label": "Sort by", onchange: () => sortBy(isDescending) });
  const direction = iconButton("ascending", "Reverse the order", () => sortBy(!isDescending));
  const shuffle = iconButton("shuffle", "Shuffle", () => {
    channel.send("shuffle", { isOn: shuffle.ariaPressed !== "true" });
  });
  return {
    element: h(".group", {}, column, direction, shuffle),
    update({ sort, sortable, shuffle: seed }) {
      isDescending = sort?.startsWith("-") ?? false;
      choose(column, ["", ...sortable], sort?.replace(/^-/, "") ?? "", (name) =>
        name ? `Sort: ${name}` : "Unsorted",
      );
      direction.hidden = sort === null;
      fill(direction, icon(isDescending ? "descending" : "ascending"));
      shuffle.ariaPressed = String(seed !== null);
      shuffle.title = seed === null ? "Shuffle" : `Shuffled with seed ${seed}`;
    },
  };
}

/** @param {Channel} channel @returns {Control} */
function tileSettings(channel) {
  // The slider is logarithmic, so that small tiles get as much of it as large ones.
  const resize = throttled(30, () => channel.send("resize", { tilePx: Math.round(2 ** size.valueAsNumber) }));
  const size = h("input", {
    type: "range",
    step: 0.05,
    title: "Tile size",
    "aria-label": "Tile size",
    oninput: resize,
  });
  const captions = h("select", {
    "aria-label": "Captions",
    onchange: () => channel.send("captions", { column: captions.value }),
  });
  return {
    element: h(".group", {}, captions, size),
    update(state) {
      [size.min, size.max] = state.tileBoundsPx.map(Math.log2);
      if (!size.matches(":active")) size.value = Math.log2(state.tilePx);
      size.ariaValueText = `${state.tilePx} pixels`;
      choose(captions, state.captionChoices, state.captions, (name) => `Caption: ${name}`);
    },
  };
}

/** @param {Channel} channel @returns {Control} */
function status(channel) {
  const element = h(".status", { hidden: true });
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  const dismiss = iconButton("close", "Dismiss", () => channel.send("dismiss"));
  return {
    element,
    update({ notice, measuring }) {
      element.hidden = !notice && !measuring;
      if (measuring) fill(element, progressBar(measuring, "Working"));
      else fill(element, h("span", { role: "alert" }, notice), dismiss);
      if (measuring && !measuring.error) poll();
    },
  };
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 * @param {string} value
 * @param {(name: string) => string} label
 */
function choose(select, values, value, label) {
  if (select.length !== values.length) {
    fill(select, ...values.map((each) => h("option", { value: each }, label(columnName(each)))));
  }
  select.value = value;
}
