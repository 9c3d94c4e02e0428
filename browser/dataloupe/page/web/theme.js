import { fill, icon, iconButton, watchTheme } from "./dom.js";

/** The switch of a page that is wholly ours. Its template restores the choice.
 * @param {HTMLElement} root */
export function themeSwitch(root) {
  const button = iconButton("moon", "Switch between the light and dark themes", () => {
    const theme = readTheme() === "dark" ? "light" : "dark";
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem("dataloupe-theme", theme);
  });
  const show = (/** @type {string} */ theme) => fill(button, icon(theme === "dark" ? "sun" : "moon"));
  const readTheme = watchTheme(root, show);
  show(readTheme());
  return button;
}
