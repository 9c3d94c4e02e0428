import { decodeSprites } from "./sprites.js";
/** @import { Picture } from "./gallery_data.js" */

/** Read a picture back as pixels, for what the inspector shows of it.
 * @param {Picture} picture */
export async function examine({ header, data }) {
  const [width, height, rawChannels] = header;
  const [{ image }] = await decodeSprites([header], data);
  const canvas = new OffscreenCanvas(width, height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  if (image) context.drawImage(image, 0, 0);
  const rgba = context.getImageData(0, 0, width, height).data;
  const isPng = data[0] === 0x89;
  // Byte 25 of a PNG is its colour type.
  const channels = rawChannels || (isPng ? [1, 0, 3, 0, 2, 0, 4][data[25]] : 3);
  const offsets = [[0], [0, 3], [0, 1, 2], [0, 1, 2, 3]][channels - 1];

  const histograms = offsets.slice(0, channels < 3 ? 1 : 3).map((offset) => {
    const counts = Array(256).fill(0);
    for (let at = offset; at < rgba.length; at += 4) counts[rgba[at]]++;
    return counts;
  });
  return {
    histograms,
    /** @param {number} x @param {number} y */
    valuesAt(x, y) {
      const pixel = y * width + x;
      if (!rawChannels) return offsets.map((offset) => rgba[4 * pixel + offset]);
      return [...data.subarray(pixel * channels, (pixel + 1) * channels)];
    },
    /** @returns {Promise<[string, Uint8Array<ArrayBuffer>]>} An extension and a file. */
    async asFile() {
      if (!rawChannels) return [isPng ? "png" : "jpg", data];
      return ["png", new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer())];
    },
  };
}
