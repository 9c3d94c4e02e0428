/**
 * Time a peer's next interaction: from the pointer event to the frame after it has drawn a new
 * picture and has none pending. The result lands in `window.interactionMs`.
 * @param {string} selector Its pictures, as images or as canvases that say when they are loaded.
 */
(selector) => {
  const pictures = () => [...document.querySelectorAll(selector)];
  const identity = (/** @type {Element} */ each) => each.getAttribute("src") ?? each;
  const isDrawn = (/** @type {Element} */ each) =>
    each instanceof HTMLImageElement ? each.complete : each.getAttribute("canvas-loaded") === "true";
  const before = new Set(pictures().map(identity));
  let start = 0;
  addEventListener("pointerdown", (event) => (start ||= event.timeStamp), { capture: true, once: true });
  Object.assign(window, {
    interactionMs: new Promise((resolve) => {
      const look = () => {
        const now = pictures();
        if (!(start && now.every(isDrawn) && now.some((each) => !before.has(identity(each)))))
          requestAnimationFrame(look);
        else setTimeout(() => resolve(performance.now() - start));
      };
      look();
      setTimeout(() => resolve(Number.NaN), 10_000);
    }),
  });
};
