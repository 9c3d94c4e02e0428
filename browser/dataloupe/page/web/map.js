import { fill, h, iconButton, onKeys, onResize, throttled, watchTheme } from "./dom.js";
import { columnName, number, valueName } from "./format.js";
import { Plot } from "./map_plot.js";
import { workPanel } from "./progress.js";
import { receiveSamples, sampleTile } from "./strips.js";

/** @import { Channel } from "./channel.js" */
/** @import { Point } from "./map_plot.js" */

const MOST_IN_LEGEND = 24;
const CLICK_PX = 4;
const KEY_PAN_PX = 60;

/** @param {HTMLElement} root @param {Channel} channel */
export function mountMap(root, channel) {
  const plot = new Plot();
  const theme = watchTheme(root, (each) => plot.update({ isDark: each === "dark" }));
  const [work, legend, tip] = [workPanel(channel, "map"), h(".legend"), h(".tip", { hidden: true })];
  const colour = h("select", {
    "aria-label": "Colour by",
    onchange: () => channel.send("colour", { column: colour.value }),
  });
  const lasso = iconButton("lasso", "Lasso (or hold Shift)", () => {
    lasso.ariaPressed = String(lasso.ariaPressed !== "true");
  });
  const zoom = (/** @type {number} */ factor) => () => plot.zoom(factor);
  const tools = [
    lasso,
    iconButton("minus", "Zoom out", zoom(1 / 2)),
    iconButton("plus", "Zoom in", zoom(2)),
    iconButton("fit", "Fit", () => plot.fit()),
  ];
  const stage = h(".stage", {}, plot.canvas, tip);
  const view = h(".view", { hidden: true }, h("header", {}, colour, ...tools), stage, legend);
  root.append(work, view);
  onResize(stage, channel.signal, () => plot.update({ isDark: theme() === "dark" }));

  const pan = (/** @type {number} */ x, /** @type {number} */ y) => () =>
    plot.pan(x * KEY_PAN_PX, y * KEY_PAN_PX);
  onKeys(plot.canvas, {
    ArrowLeft: pan(1, 0),
    ArrowRight: pan(-1, 0),
    ArrowUp: pan(0, 1),
    ArrowDown: pan(0, -1),
    "+": zoom(2),
    "=": zoom(2),
    "-": zoom(1 / 2),
    0: () => plot.fit(),
  });
  followPointer(plot, channel, () => lasso.ariaPressed === "true", hoverTip(plot, tip, channel));

  channel.on("places", (_, blob) => {
    [work.hidden, view.hidden] = [true, false];
    plot.update({ places: new Uint16Array(blob.slice().buffer) });
  });
  channel.on("colours", (message, blob) => {
    fill(
      colour,
      ...message.choices.map((/** @type {string} */ name) =>
        h("option", { value: name }, `Colour: ${columnName(name)}`),
      ),
    );
    colour.value = message.column;
    fill(legend, ...legendItems(message, channel));
    plot.update({ codes: new Uint16Array(blob.slice().buffer), colours: message.colours });
  });
  channel.on("matches", (/** @type {{lasso: string[]}} */ { lasso: [outline] }, matches) => {
    const corners = (outline?.split("-") ?? []).map((corner) =>
      corner.split(".").map((each) => Number(each) / 1000),
    );
    plot.update({ matches, outline: /** @type {Point[]} */ (corners) });
  });
  channel.on("focus", ({ row }) => plot.update({ focus: row }));
}

/** @param {{column: string, names: string[], colours: string[], totals: number[]}} colouring @param {Channel} channel */
function legendItems({ column, names, colours, totals }, channel) {
  if (names.length > MOST_IN_LEGEND)
    return [h("span.muted", {}, `${number(names.length)} values. Point at a sample to see its own.`)];
  return names.flatMap((value, code) => {
    const swatch = h("span.swatch");
    swatch.style.background = colours[code] ?? Plot.NO_COLOUR;
    const onclick = (/** @type {MouseEvent} */ event) =>
      channel.send("toggle", { column, value, keepOthers: event.shiftKey });
    return totals[code]
      ? [h("button", { title: number(totals[code]), onclick }, swatch, valueName(value, column))]
      : [];
  });
}

/** Return the function that shows the sample at a place, or hides it.
 * @param {Plot} plot @param {HTMLElement} tip @param {Channel} channel */
function hoverTip(plot, tip, channel) {
  /** @type {number | null} */
  let row = null;
  const ask = throttled(25, () => row !== null && channel.send("hover", { row }));
  channel.on("sample", async ({ samples }, blob) => {
    const [sample] = (await receiveSamples(samples, blob)).values();
    if (sample.row !== row) return;
    const [x, y] = plot.screenOf(row);
    fill(tip, sampleTile(sample, [sample.label, sample.id.split("/").pop()]));
    tip.hidden = false;
    const before = (/** @type {number} */ at, /** @type {number} */ size, /** @type {number} */ room) =>
      `${at + size + 14 > room ? at - size - 12 : at + 12}px`;
    tip.style.left = before(x, tip.offsetWidth, plot.canvas.clientWidth);
    tip.style.top = before(y, tip.offsetHeight, plot.canvas.clientHeight);
  });
  return (/** @type {Point | null} */ at) => {
    const nearest = at && plot.nearest(at);
    if (nearest === row) return;
    row = nearest;
    if (row === null) tip.hidden = true;
    else ask();
  };
}

/** Dragging pans or draws a lasso, a click opens a sample, and the wheel zooms.
 * @param {Plot} plot @param {Channel} channel @param {() => boolean} isLasso @param {(at: Point | null) => void} hover */
function followPointer(plot, channel, isLasso, hover) {
  const { canvas } = plot;
  /** @type {{last: Point, travelled: number, corners: Point[] | null} | null} */
  let drag = null;
  const at = (/** @type {MouseEvent} */ event) => /** @type {Point} */ ([event.offsetX, event.offsetY]);
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = {
      last: at(event),
      travelled: 0,
      corners: event.shiftKey || isLasso() ? [plot.placeOf(at(event))] : null,
    };
  };
  canvas.onpointermove = (event) => {
    if (!drag) return hover(at(event));
    const [x, y] = [event.offsetX - drag.last[0], event.offsetY - drag.last[1]];
    [drag.last, drag.travelled] = [at(event), drag.travelled + Math.hypot(x, y)];
    hover(null);
    drag.corners?.push(plot.placeOf(at(event)));
    if (drag.corners) plot.update({ outline: drag.corners });
    else plot.pan(x, y);
  };
  canvas.onpointerup = (event) => {
    const row = plot.nearest(at(event));
    if (!drag) return;
    if (drag.travelled > CLICK_PX && drag.corners) channel.send("lasso", { corners: drag.corners });
    else if (drag.travelled <= CLICK_PX && row !== null) channel.send("open", { row });
    else if (drag.travelled <= CLICK_PX) channel.send("lasso", { corners: [] });
    drag = null;
  };
  canvas.onpointerleave = () => hover(null);
  canvas.onwheel = (event) => {
    event.preventDefault();
    hover(null);
    plot.zoom(2 ** (-event.deltaY / 300), at(event));
  };
}
