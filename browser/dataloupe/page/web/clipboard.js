import { fill, h, icon, iconButton } from "./dom.js";

/**
 * Copy text, and show a tick on the button that asked for it.
 * @param {string} text
 * @param {HTMLElement} button
 */
export async function copyText(text, button) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Pages served over plain HTTP from another machine have no clipboard API.
    const area = h("textarea", {}, text);
    button.after(area);
    area.select();
    document.execCommand("copy");
    area.remove();
  }
  fill(button, icon("check"));
  setTimeout(() => fill(button, icon("copy")), 1200);
}

/** @param {string} code @param {string} label */
export function copyableCode(code, label) {
  const button = iconButton("copy", label, () => copyText(code, button));
  const breakable = code.split(/(?<=[/)])/).flatMap((piece) => [piece, h("wbr")]);
  return h(".code", {}, h("code", {}, ...breakable), button);
}
