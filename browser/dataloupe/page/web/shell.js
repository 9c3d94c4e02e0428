import { aboutDialog } from "./about.js";
import { accountSection } from "./account.js";
import { fill, h, icon, iconButton, onKeys } from "./dom.js";
import { aboutButton, searchBox, sidebarSwitch, tabList } from "./shell_controls.js";
import { shortcutsDialog } from "./shortcuts.js";
import { themeSwitch } from "./theme.js";
/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountShell(root, channel) {
  const [grid, inspector] = [channel.child("grid"), channel.child("inspector")];
  const focusGrid = () => tell(grid, new Event("take-focus"));
  const [tabs, search, about] = [tabList(channel), searchBox(channel, focusGrid), aboutButton(channel)];
  const left = h("aside.sidebar", { "aria-label": "Filters" }, channel.child("histograms"));
  const middle = h(".middle", {}, channel.child("toolbar"), h(".slot", {}, grid));
  const model = h(".slot", { hidden: true }, channel.child("model"));
  const review = channel.child("review");
  const onclick = () => channel.send("review");
  const reviewButton =
    review && h("button.about-button", { title: "Review", onclick }, icon("check"), "Review");
  const showKeys = () => showOnce(root, shortcutsDialog(Boolean(review)));
  const right = h(".inspector", { hidden: true }, inspector);
  const map = h(".map", { hidden: true }, channel.child("map"));
  const pages = {
    samples: h(".page", {}, left, map, middle, model, right),
    splits: h(".page", { hidden: true }, h(".slot", {}, channel.child("splits"))),
    audit: h(".page", { hidden: true }, h(".slot", {}, channel.child("audit"))),
  };
  const [title, filters] = [h("strong.title"), sidebarSwitch(left)];
  const brand = h("span.brand", {}, icon("loupe"), h("span", {}, "dataloupe"));
  const keys = iconButton("keyboard", "Keyboard shortcuts (?)", showKeys);
  const actions = [search.element, filters, reviewButton, channel.child("exporter"), about.element, keys];
  const header = h("header.top", {}, brand, channel.child("picker") ?? title, tabs.element, ...actions);
  fill(root, header, ...Object.values(pages), review, channel.child("address"));
  root.tabIndex = -1;

  /** @param {(event: KeyboardEvent) => unknown} action */
  const shortcut = (action) => (/** @type {KeyboardEvent} */ event) =>
    !event.ctrlKey && !event.metaKey && !passesThrough(event, "input, select, dialog") && action(event);
  const zoom = (/** @type {number} */ detail) =>
    shortcut(() => tell(inspector, new CustomEvent("zoom", { detail })));
  // A key must never decide about a sample that is out of sight, nor go on while it is held.
  const deciding = (/** @type {string} */ detail) =>
    Boolean(review) &&
    !pages.samples.hidden &&
    model.hidden &&
    tell(review, new CustomEvent("review-key", { detail }));
  onKeys(root, {
    "/": shortcut(search.focus),
    "?": shortcut(showKeys),
    Escape: shortcut(() => !right.hidden && channel.send("close")),
    "+": zoom(2),
    "=": zoom(2),
    "-": zoom(1 / 2),
    0: zoom(0),
    ...Object.fromEntries(
      [..."kaltxruy"].map((key) => [key, shortcut((event) => !event.repeat && deciding(key))]),
    ),
    z: (event) => (event.ctrlKey || event.metaKey) && !passesThrough(event, "input") && deciding("u"),
  });
  root.addEventListener("leave", focusGrid);
  // After a click on a bar, chip or button, the keys should still page through the samples.
  pages.samples.addEventListener("click", (/** @type {MouseEvent} */ event) => {
    if (event.detail && passesThrough(event, "button")) focusGrid();
  });

  let isFirst = true;
  channel.on("shell", (state) => {
    const isInUse =
      root.matches(":focus-within") || (state.ownsPage && document.activeElement === document.body);
    fill(title, state.title, state.subtitle && h("span.muted", {}, state.subtitle));
    tabs.update(state);
    search.update(state.search);
    about.update(state);
    right.hidden = !state.isInspecting || state.tab === "model";
    left.hidden = !state.hasFacets;
    // The map opens beside the grid, which then shows what its lasso caught.
    const shown = ["map", "model"].includes(state.tab) ? "samples" : state.tab;
    model.hidden = state.tab !== "model";
    middle.hidden = !model.hidden;
    map.hidden = state.tab !== "map";
    filters.hidden = left.hidden || shown !== "samples";
    const losesFocus = [right, pages.splits, pages.audit].some((each) => each.matches(":focus-within"));
    for (const [name, page] of Object.entries(pages)) page.hidden = name !== shown;
    root.classList.toggle("framed", !state.ownsPage);
    if (isFirst && state.ownsPage) header.append(themeSwitch(root));
    isFirst = false;
    // What had the focus may be gone now. In a notebook, focus that we never had is not ours to take.
    queueMicrotask(() => {
      const isNowhere = !root.matches(":focus-within") || root.matches(":focus");
      if (isInUse && (isNowhere || (losesFocus && right.hidden))) focusGrid();
    });
  });
  const account = accountSection(channel);
  channel.on("about", (message) => showOnce(root, aboutDialog(message, account)));
}

/** @param {HTMLElement} root @param {HTMLDialogElement} element */
function showOnce(root, element) {
  root.appendChild(element).addEventListener("close", () => element.remove());
  element.showModal();
}

/** @param {HTMLElement | null} part @param {Event} event */
function tell(part, event) {
  part?.shadowRoot?.querySelector(".part")?.dispatchEvent(event);
}

/** @param {Event} event @param {string} selector */
function passesThrough(event, selector) {
  return event.composedPath().some((each) => each instanceof Element && each.matches(selector));
}
