import { fill, h, icon, iconButton, onKeys, throttled } from "./dom.js";
import { plural } from "./format.js";

/** @import { Channel } from "./channel.js" */

const TAB_TITLES = { samples: "Samples", splits: "Splits", audit: "Audit", map: "Map", model: "Model" };

/** @param {Channel} channel */
export function tabList(channel) {
  const open = (/** @type {string} */ tab) => channel.send("tab", { tab });
  const buttons = Object.fromEntries(
    Object.entries(TAB_TITLES).map(([tab, title]) => [
      tab,
      h("button", { role: "tab", onclick: () => open(tab) }, title),
    ]),
  );
  const element = h("nav.tabs", { role: "tablist" }, ...Object.values(buttons));
  let [names, current] = [["samples"], 0];
  const step = (/** @type {number} */ by) => () => {
    const next = names[(current + by + names.length) % names.length];
    buttons[next].focus();
    open(next);
  };
  onKeys(element, { ArrowLeft: step(-1), ArrowRight: step(1) });
  return {
    element,
    /** @param {{tab: string, tabs: string[]}} state */
    update({ tab, tabs }) {
      [names, current] = [tabs, tabs.indexOf(tab)];
      for (const [name, button] of Object.entries(buttons)) {
        const isOpen = name === tab;
        Object.assign(button, {
          ariaSelected: isOpen,
          tabIndex: isOpen ? 0 : -1,
          hidden: !tabs.includes(name),
        });
      }
    },
  };
}

/** @param {Channel} channel @param {() => void} leave */
export function searchBox(channel, leave) {
  /** Texts on their way to Python. Their echoes must not undo what was typed since. */
  const sent = new Set();
  const submit = throttled(10, () => {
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
