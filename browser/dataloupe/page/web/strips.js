import { h } from "./dom.js";
import { decodeSprites, drawSprite } from "./sprites.js";

/** @import { Content } from "./dom.js" */
/** @import { Header, Sprite } from "./sprites.js" */

/** @typedef {{row: number, id: string, split: string, label: string, header: Header}} Sent */
/** @typedef {Sent & {sprite: Sprite}} Sample */

const CANVAS_PX = 192;

/** Return the samples of a message by row, with their pictures.
 * @param {Sent[]} samples @param {Uint8Array<ArrayBuffer>} blob */
export async function receiveSamples(samples, blob) {
  const sprites = await decodeSprites(
    samples.map(({ header }) => header),
    blob,
  );
  return new Map(samples.map((sample, i) => [sample.row, { ...sample, sprite: sprites[i] }]));
}

/**
 * A small picture with lines of text below it. With onclick it is a button.
 * @param {Sample} sample @param {Content[]} lines @param {{aspect?: number, onclick?: () => void}} [options]
 * @returns {HTMLElement}
 */
export function sampleTile({ id, sprite }, lines, { aspect = 1, onclick } = {}) {
  const canvas = h("canvas", { width: Math.round(CANVAS_PX * aspect), height: CANVAS_PX });
  const scale = Math.min(canvas.width / sprite.width, canvas.height / sprite.height);
  const [width, height] = [sprite.width * scale, sprite.height * scale];
  const context = canvas.getContext("2d");
  drawSprite(context, sprite, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
  if (sprite.error) {
    Object.assign(context, { font: "72px sans-serif", textAlign: "center", fillStyle: "#d0564e" });
    context.fillText("×", canvas.width / 2, canvas.height * 0.62);
  }
  const attributes = { title: sprite.error ? `${id}: ${sprite.error}` : id, "aria-label": id, onclick };
  return h(
    onclick ? "button.sample" : ".sample",
    attributes,
    canvas,
    ...lines.map((line) => line && h("span", {}, line)),
  );
}
