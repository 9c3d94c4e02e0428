/** @typedef {Node | string | number | false | null | undefined} Content */

/**
 * Build an element from "tag.class.class". Strings become text nodes, never markup.
 * @param {string} selector
 * @param {Record<string, any>} [attributes] Functions named on… are listeners.
 * @param {...Content} children
 * @returns {any}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/**
 * Replace an element's content, leaving out what is false or missing.
 * @param {Element} element
 * @param {...Content} children
 */
export function fill(element, ...children) {
  const shown = children.filter((child) => child !== false && child != null && child !== "");
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

const ICON_PATHS = {
  close: "M4 4l8 8M12 4l-8 8",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  down: "M4 6l4 4 4-4",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3L14 14",
  loupe: "M12 7A5 5 0 1 1 2 7a5 5 0 0 1 10 0zM10.7 10.7L14.5 14.5M5.5 5.5h3v3h-3z",
  shuffle: "M1.5 4.5H4l6 7h4M1.5 11.5H4l1.7-2M8.3 6.5l1.7-2h4M12 2.5l2 2-2 2M12 9.5l2 2-2 2",
  ascending: "M8 13V3M4.5 6.5L8 3l3.5 3.5",
  descending: "M8 3v10M4.5 9.5L8 13l3.5-3.5",
  rank: "M2.5 4h11M2.5 8h7M2.5 12h3",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  check: "M3 8.5l3.5 3.5L13 4.5",
  download: "M8 2v8.5M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  info: "M14.5 8a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0zM8 7.5V11M8 5v.1",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  moon: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7z",
  sun: "M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1",
  sidebar: "M2 3h12v10H2zM6 3v10",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5 9.5h6",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  lasso:
    "M5 10.7C3.2 10 2 8.6 2 7c0-2.5 2.7-4.5 6-4.5s6 2 6 4.5-2.7 4.5-6 4.5M7.5 11a1.25 1.25 0 1 1-2.5 0 1.25 1.25 0 0 1 2.5 0zM6 12.2c0 1-.6 1.8-1.8 2",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};
/** @typedef {keyof typeof ICON_PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: ICON_PATHS[name] }));
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {(event: MouseEvent) => void} onclick
 * @returns {HTMLButtonElement}
 */
export function iconButton(name, label, onclick) {
  return h("button.square", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
}

/**
 * A modal dialog with a title bar, which a click outside it closes.
 * @param {string} title
 * @param {...Content} content
 * @returns {HTMLDialogElement}
 */
export function dialog(title, ...content) {
  const close = iconButton("close", "Close", () => element.close());
  const bar = h("header", {}, h("h2", {}, title), close);
  const element = h("dialog", { "aria-label": title, closedby: "any" }, bar, ...content);
  return element;
}

/**
 * Give keys to the handlers named after them, and keep those keys from the surrounding page.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => unknown>} handlers Returning false declines.
 */
export function onKeys(element, handlers) {
  element.addEventListener("keydown", (event) => {
    if (event.altKey || !Object.hasOwn(handlers, event.key)) return;
    if (handlers[event.key](event) === false) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

/**
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {() => void} handler
 */
export function onResize(element, signal, handler) {
  const observer = new ResizeObserver(handler);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}

/**
 * Call handler whenever the light or dark theme takes effect, whoever switched it.
 * @param {HTMLElement} parent
 * @param {(theme: "light" | "dark") => void} handler
 * @returns {() => "light" | "dark"} Reads the theme at any time.
 */
export function watchTheme(parent, handler) {
  const read = () => (getComputedStyle(probe).color === "rgb(0, 0, 0)" ? "light" : "dark");
  const probe = h(".theme-probe", { ontransitionend: () => handler(read()) });
  parent.append(probe);
  return read;
}

/**
 * Wrap action to run at most once in each period, and always after the last call.
 * @param {number} periodMs
 * @param {() => void} action
 */
export function throttled(periodMs, action) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      action();
    }, periodMs);
  };
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}
