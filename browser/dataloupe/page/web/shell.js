import { aboutDialog } from "./about.js";
import { fill, h, icon, iconButton, onKeys, throttled } from "./dom.js";
import { plural } from "./format.js";
import { themeSwitch } from "./theme.js";

/** @import { Channel } from "./channel.js" */

const TAB_TITLES = { samples: "Samples", splits: "Splits" };

/** @param {HTMLElement} root @param {Channel} channel */
export function mountShell(root, channel) {
  const grid = channel.child("grid");
  const focusGrid = () => grid?.shadowRoot?.querySelector(".part")?.dispatchEvent(new Event("take-focus"));
  const title = h("strong.title");
  const tabs = tabList(channel);
  const search = searchBox(channel, focusGrid);
  const about = h("button.about-button", { onclick: () => channel.send("about") });
  const sidebar = h("aside.sidebar", { "aria-label": "Filters" }, channel.child("histograms"));
  const inspector = h(".inspector", { hidden: true }, channel.child("inspector"));
  const filters = iconButton("sidebar", "Show or hide the filters", () =>
    sidebar.classList.toggle("toggled"),
  );
  /** @type {Record<string, HTMLElement>} */
  const pages = {
    samples: h(
      ".page",
      {},
      sidebar,
      h(".middle", {}, channel.child("toolbar"), h(".slot", {}, grid)),
      inspector,
    ),
    splits: h(".page", { hidden: true }, h(".slot", {}, channel.child("splits"))),
  };
  const brand = h("span.brand", {}, icon("loupe"), h("span", {}, "dataloupe"));
  const header = h(
    "header.top",
    {},
    brand,
    channel.child("picker") ?? title,
    tabs.element,
    search.element,
    filters,
    channel.child("exporter"),
    about,
  );
  fill(root, header, ...Object.values(pages), channel.child("address"));
  root.tabIndex = -1;

  onKeys(root, { "/": (event) => !(event.composedPath()[0] instanceof HTMLInputElement) && search.focus() });

  let isFirst = true;
  channel.on("shell", (state) => {
    const hasClosed = !inspector.hidden && !state.isInspecting;
    const hadFocus = inspector.matches(":focus-within");
    fill(title, state.title, state.subtitle && h("span.muted", {}, state.subtitle));
    tabs.update(state.tab);
    search.update(state.search);
    inspector.hidden = !state.isInspecting;
    filters.hidden = state.tab !== "samples";
    for (const [name, page] of Object.entries(pages)) page.hidden = name !== state.tab;
    const count = state.problems
      ? plural(state.problems, "problem")
      : state.notes
        ? plural(state.notes, "note")
        : "";
    if (isFirst || about.textContent !== count) fill(about, icon(state.problems ? "warning" : "info"), count);
    about.title = about.ariaLabel = count ? `About this dataset: ${count}` : "About this dataset";
    about.classList.toggle("warning", state.problems > 0);
    if (isFirst && state.ownsPage) header.append(themeSwitch(root));
    root.classList.toggle("framed", !state.ownsPage);
    // On a page of its own the keys should work at once; elsewhere the focus is not ours to take.
    if ((isFirst && state.ownsPage) || (hasClosed && hadFocus)) focusGrid();
    isFirst = false;
  });
  channel.on("about", (message) => {
    const element = root.appendChild(aboutDialog(message));
    element.addEventListener("close", () => element.remove());
    element.showModal();
  });
}

/** @param {Channel} channel */
function tabList(channel) {
  const names = Object.keys(TAB_TITLES);
  const open = (/** @type {string} */ tab) => channel.send("tab", { tab });
  const buttons = Object.entries(TAB_TITLES).map(([tab, title]) =>
    h("button", { role: "tab", onclick: () => open(tab) }, title),
  );
  const element = h("nav.tabs", { role: "tablist" }, ...buttons);
  let current = 0;
  const step = (/** @type {number} */ by) => () => {
    const next = (current + by + names.length) % names.length;
    buttons[next].focus();
    open(names[next]);
  };
  onKeys(element, { ArrowLeft: step(-1), ArrowRight: step(1) });
  return {
    element,
    update(/** @type {string} */ tab) {
      current = names.indexOf(tab);
      for (const [i, button] of buttons.entries()) {
        Object.assign(button, { ariaSelected: i === current, tabIndex: i === current ? 0 : -1 });
      }
    },
  };
}

/** @param {Channel} channel @param {() => void} leave */
function searchBox(channel, leave) {
  /** Texts on their way to Python. Their echoes must not undo what was typed since. */
  const sent = new Set();
  const submit = throttled(60, () => {
    sent.add(input.value);
    channel.send("search", { text: input.value });
  });
  const label = "Search by id or text";
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 200,
    oninput: submit,
  });
  onKeys(input, { Enter: leave, Escape: () => !input.value && leave() });
  let known = "";
  return {
    element: h("label.search", {}, icon("search"), input),
    focus: () => input.select(),
    update(/** @type {string} */ text) {
      if (text !== known && !sent.has(text)) input.value = text;
      if (text === input.value) sent.clear();
      known = text;
    },
  };
}
