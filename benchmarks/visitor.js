/**
 * Filter and jump about once a second, as one visitor, and return how long each repaint took.
 * @param {HTMLElement} sidebar
 * @param {{grid: HTMLElement, seconds: number}} options
 */
async (sidebar, { grid, seconds }) => {
  const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const bars = [...sidebar.querySelectorAll("button")].filter((each) => each.matches(".bar"));
  const [times, end] = [/** @type {number[]} */ ([]), performance.now() + 1000 * seconds];
  const place = () => `${grid.dataset.epoch} ${grid.dataset.first}`;
  for (let turn = 0; performance.now() < end; turn++) {
    await pause(500 + 1000 * Math.random());
    const [start, before] = [performance.now(), place()];
    if (turn % 2) grid.scrollTop = (0.1 + 0.8 * Math.random()) * grid.scrollHeight;
    else bars[Math.floor(Math.random() * bars.length)].click();
    while ((place() === before || grid.ariaBusy !== "false") && performance.now() < start + 5000)
      await pause(5);
    times.push(performance.now() - start);
  }
  return times;
};
