import { copyableCode } from "./clipboard.js";
import { fill, h, iconButton, onKeys } from "./dom.js";
import { receiveFiles } from "./files.js";
import { columnName, number } from "./format.js";
import { relatedSamples } from "./inspector_related.js";
import { decodeSprites } from "./sprites.js";
import { Viewer } from "./viewer.js";

/** @import { Channel } from "./channel.js" */
/** @import { Header, Sprite } from "./sprites.js" */

const CHANNEL_NAMES = ["red", "green", "blue"];
const HISTOGRAM_BINS = 64;

/** @param {HTMLElement} root @param {Channel} channel */
export function mountInspector(root, channel) {
  /** @type {number | null} */
  let row = null;
  let isPointing = false;
  const viewer = new Viewer(channel.signal, point, (box) => channel.send("detail", { row, box }));
  const step = (/** @type {number} */ by) => () => channel.send("step", { by });
  const close = () => channel.send("close");
  const zoom = (/** @type {number} */ factor) => () => viewer.zoomBy(factor);

  const [title, place, readout, description] = [
    h("h2"),
    h("span.muted"),
    h("output.readout"),
    h("span.muted"),
  ];
  const [fields, histogram, code, failure] = [
    h("dl"),
    h(".histogram"),
    h(""),
    h("p.failure", { hidden: true }),
  ];
  const file = [h("dt", { hidden: true }, "file"), h("dd", { hidden: true })];
  const showFile = (/** @type {string | null} */ text) => {
    for (const element of file) element.hidden = !text;
    file[1].textContent = text;
  };
  const related = relatedSamples(channel, () => row);
  const previous = iconButton("left", "Previous sample", step(-1));
  const next = iconButton("right", "Next sample", step(1));
  const tools = [
    iconButton("minus", "Zoom out", zoom(1 / 2)),
    iconButton("plus", "Zoom in", zoom(2)),
    iconButton("fit", "Fit", zoom(0)),
    iconButton("download", "Download", () => channel.send("download")),
  ];
  const panel = h(
    "section.panel",
    { "aria-label": "Inspector", tabindex: -1, hidden: true },
    h("header", {}, title, place, previous, next, iconButton("close", "Close the inspector", close)),
    h(".frame", {}, viewer.canvas, failure),
    h(".tools", {}, readout, ...tools),
    h(
      ".details",
      {},
      related.evidence,
      fields,
      related.similar,
      h("h3", {}, "Histogram", description),
      histogram,
      h("h3", {}, "Python"),
      code,
    ),
  );
  const idle = h("p.idle.muted", {}, "Click a sample to inspect it.");
  fill(root, panel, idle);
  root.addEventListener("zoom", (event) => viewer.zoomBy(/** @type {CustomEvent} */ (event).detail));
  onKeys(panel, {
    ArrowLeft: step(-1),
    ArrowRight: step(1),
    Escape: close,
  });

  /** @param {[number, number] | null} pixel */
  function point(pixel) {
    isPointing = pixel !== null;
    if (pixel) channel.send("point", { row, x: pixel[0], y: pixel[1] });
    else fill(readout, h("span.hint", {}, "Point at a pixel"));
  }

  /** Handle a message that carries a picture, unless another sample has been opened since.
   * @param {string} type @param {(sprite: Sprite, message: any) => void} show */
  function onPicture(type, show) {
    channel.on(type, async (/** @type {{row: number, header: Header}} */ message, blob) => {
      const [sprite] = await decodeSprites([message.header], blob);
      if (message.row === row) show(sprite, message);
    });
  }

  channel.on("sample", (sample) => {
    if (sample.row === null && row === null) return;
    if (sample.row !== row) panel.ariaBusy = "true";
    if (sample.row !== row) related.outdate();
    row = sample.row;
    panel.hidden = row === null;
    idle.hidden = row !== null;
    panel.dataset.row = row ?? "";
    if (row === null) return viewer.clear();
    Object.assign(title, { textContent: sample.fields.id.split("/").pop(), title: sample.fields.id });
    const { position, count } = sample;
    place.textContent = position === null ? "filtered out" : `${number(position + 1)} of ${number(count)}`;
    previous.ariaDisabled = String(!position);
    next.ariaDisabled = String((position ?? -1) >= count - 1);
    fill(fields, ...fieldRows(sample.fields, sample.links, channel), ...file);
    fill(code, copyableCode(sample.code, "Copy the Python line"));
  });
  onPicture("image", (sprite, image) => {
    failure.hidden = true;
    viewer.show(sprite, image.width, image.height);
    description.textContent = image.description;
    showFile(image.file);
    fill(histogram, ...channelHistograms(image.histograms));
    panel.ariaBusy = "false";
  });
  onPicture("detail", (sprite, { box }) => viewer.showDetail(sprite, box));
  channel.on("failed", (message) => {
    if (message.row !== row) return;
    viewer.clear();
    showFile(null);
    for (const element of [description, histogram, readout]) fill(element);
    Object.assign(failure, { hidden: false, textContent: `This image cannot be read: ${message.reason}` });
    panel.ariaBusy = "false";
  });
  channel.on("values", (/** @type {{row: number, x: number, y: number, values: string[]}} */ at) => {
    if (at.row !== row || !isPointing) return;
    fill(readout, h("span.muted", {}, `x ${at.x}, y ${at.y}: `), at.values.join(" "));
  });
  receiveFiles(channel);
}

/**
 * @param {Record<string, string | null>} values
 * @param {Record<string, string[]>} links The categories that a value is made of, by column.
 * @param {Channel} channel
 */
function fieldRows(values, links, channel) {
  return Object.entries(values).flatMap(([name, text]) => {
    const title = `Show the samples with this ${columnName(name)}`;
    const buttons = (Object.hasOwn(links, name) ? links[name] : []).flatMap((value, i) => [
      i > 0 && ", ",
      h("button.link", { title, onclick: () => channel.send("filter", { name, value }) }, value),
    ]);
    const shown = buttons.length ? buttons : [text ?? h("span.muted", {}, "none")];
    return [h("dt", {}, columnName(name)), h("dd", {}, ...shown)];
  });
}

/** @param {number[][]} histograms 256 counts for each channel. */
function channelHistograms(histograms) {
  const width = 256 / HISTOGRAM_BINS;
  const binned = histograms.map((counts) =>
    Array.from({ length: HISTOGRAM_BINS }, (_, bin) =>
      counts.slice(bin * width, (bin + 1) * width).reduce((a, b) => a + b),
    ),
  );
  // Square roots keep a plain background from flattening everything else.
  const tallest = Math.sqrt(Math.max(...binned.flat()));
  return binned.flatMap((counts, channel) => {
    const name = binned.length === 1 ? "grey" : CHANNEL_NAMES[channel];
    const steps = counts.map((count) => `V${(1 - Math.sqrt(count) / tallest).toFixed(3)}h1`).join("");
    const label = `Histogram of the ${name} channel, from black to white, on a square-root scale`;
    const attributes = { viewBox: `0 0 ${HISTOGRAM_BINS} 1`, preserveAspectRatio: "none", role: "img" };
    const chart = h(
      `svg.${name}`,
      { ...attributes, "aria-label": label },
      h("path", { d: `M0 1${steps}V1z` }),
    );
    return [h("span.muted", { title: label }, name), chart];
  });
}
