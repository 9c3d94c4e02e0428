import { fill, h, icon, iconButton, onKeys, throttled } from "./dom.js";
import { plural } from "./format.js";

/** @import { Channel } from "./channel.js" */

const TAB_TITLES = { samples: "Samples", splits: "Splits" };

/** @param {Channel} channel */
export function tabList(channel) {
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
export function searchBox(channel, leave) {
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

/** @param {Channel} channel */
export function aboutButton(channel) {
  const element = h("button.about-button", { onclick: () => channel.send("about") });
  return {
    element,
    update(/** @type {Record<string, number>} */ { problems, notes, ignored }) {
      const count =
        (problems && plural(problems, "problem")) ||
        (notes && plural(notes, "note")) ||
        (ignored ? plural(ignored, "ignored file") : "");
      const label = count ? `About this dataset: ${count}` : "About this dataset";
      if (label === element.title) return;
      element.title = element.ariaLabel = label;
      element.classList.toggle("warning", problems > 0);
      fill(element, icon(problems ? "warning" : "info"), count);
    },
  };
}

/** Until this is pressed, the style sheet decides by the room that there is.
 * @param {HTMLElement} sidebar */
export function sidebarSwitch(sidebar) {
  return iconButton("sidebar", "Show or hide the filters", () => {
    sidebar.dataset.wanted = String(!sidebar.offsetWidth);
  });
}
