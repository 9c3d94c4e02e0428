/**
 * Scroll a grid, or repaint a plain canvas, on every frame, and return the frames a second.
 * @param {HTMLElement} target @param {number} seconds
 */
async (target, seconds) => {
  const context = target.id === "plain" && /** @type {HTMLCanvasElement} */ (target).getContext("2d");
  const start = performance.now();
  let frames = 0;
  for (; performance.now() < start + 1000 * seconds; frames++) {
    if (context) Object.assign(context, { fillStyle: `hsl(${frames} 50% 50%)` }).fillRect(0, 0, 1440, 900);
    else if (target.role === "img")
      target.dispatchEvent(
        new KeyboardEvent("keydown", { key: frames % 8 < 4 ? "ArrowLeft" : "ArrowRight" }),
      );
    else if (target.dispatchEvent(new WheelEvent("wheel", { deltaY: 40, cancelable: true })))
      target.scrollTop += 40;
    await new Promise(requestAnimationFrame);
  }
  return frames / seconds;
};
