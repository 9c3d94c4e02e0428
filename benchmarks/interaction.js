/**
 * Time the next interaction inside the page: from its input event to the frame after every
 * visible picture is drawn. The result lands in `window.interactionMs`.
 * @param {Element} target The element that reports the work with aria-busy.
 * @param {string} changing An attribute of target that the interaction changes.
 */
(target, changing) => {
  const before = target.getAttribute(changing);
  let start = 0;
  const listening = { capture: true, once: true };
  for (const type of ["click", "keydown"])
    addEventListener(type, (event) => (start ||= event.timeStamp), listening);
  Object.assign(window, {
    interactionMs: new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (target.ariaBusy !== "false" || target.getAttribute(changing) === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      });
      observer.observe(target, { attributes: true });
    }),
  });
};
