import { h, throttled } from "./dom.js";

/**
 * Make an outermost part a good guest in a notebook, or in someone's own Panel app.
 * @param {any} view The part's Bokeh view.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function settleIn(view, root, signal) {
  followTheme(root, signal);
  // Panel holds each message to a kernel back for 50 ms, longer than a whole click should take.
  for (const model of view.model.document.roots()) {
    if (model.type.endsWith("CommManager")) model.setv({ debounce: 0 }, { sync: false });
  }
  // Panel hides every key from JupyterLab. Plain keys must be, but running and saving are the notebook's.
  root.addEventListener("keydown", ({ key, shiftKey, altKey, ctrlKey, metaKey }) => {
    const isCommand = ctrlKey || metaKey;
    const isTheirs = key === "Enter" ? isCommand || shiftKey || altKey : isCommand && key === "s";
    if (isTheirs) view.root.el.removeAttribute("data-lm-suppress-shortcuts");
    else view.root.el.setAttribute("data-lm-suppress-shortcuts", "true");
  });
}

/** No host says which theme it has in a common way, but light text means a dark one.
 * @param {HTMLElement} root @param {AbortSignal} signal */
function followTheme(root, signal) {
  const follow = () => {
    for (const animation of probe.getAnimations()) animation.finish();
    const [red, green, blue] = (getComputedStyle(probe).color.match(/[\d.]+/g) ?? []).map(Number);
    root.style.colorScheme = red + green + blue > 384 ? "dark" : "light";
  };
  const probe = h(".host-ink", { ontransitionend: follow });
  root.after(probe);
  follow();
  // JupyterLab hides everything while it switches, and what is hidden has no transitions.
  const observer = new MutationObserver(throttled(150, follow));
  observer.observe(document.body, { attributes: true });
  signal.addEventListener("abort", () => observer.disconnect());
}

/**
 * Show a still picture in an outermost part's place, until a kernel proves to be there.
 * @param {any} view @param {HTMLElement} root @param {string} still Markup that Python escaped.
 * @returns {() => void} Brings the part to life.
 */
export function standIn(view, root, still) {
  const picture = h(".still");
  picture.innerHTML = still;
  root.before(picture);
  root.style.visibility = "hidden";
  return () => {
    picture.remove();
    root.style.visibility = "";
    view.root.el.toggleAttribute("data-dataloupe-live", true);
  };
}
