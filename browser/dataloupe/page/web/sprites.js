/**
 * Width, height, channels (0 for a PNG or JPEG), bytes, whether it is exact, and any error.
 * @typedef {[number, number, number, number, boolean, string | null]} Header
 */

/**
 * A picture that is ready to draw: a region of `image`, which others may share.
 * @typedef {object} Sprite
 * @property {CanvasImageSource | null} image
 * @property {number} top
 * @property {number} width
 * @property {number} height
 * @property {boolean} isExact
 * @property {string | null} error
 */

const TALLEST_STRIP_PX = 4096;
const TINY_PX = 64;

/**
 * Decode the pictures that lie end to end in blob. Raw ones need no waiting.
 * @param {Header[]} headers
 * @param {Uint8Array<ArrayBuffer>} blob
 * @returns {Sprite[] | Promise<Sprite[]>}
 */
export function decodeSprites(headers, blob) {
  /** @type {Sprite[]} */
  const sprites = headers.map(([width, height, , , isExact, error]) => {
    return { image: null, top: 0, width, height, isExact, error };
  });
  const decoding = [];
  for (let first = 0, offset = 0; first < headers.length; ) {
    const [width, height, channels, length] = headers[first];
    const count = channels ? runLength(headers, first) : 1;
    const bytes = blob.subarray(offset, offset + length * count);
    if (channels) {
      // Equal raw pictures are one tall image already, and one upload beats hundreds.
      const strip = rawImage(bytes, width, height * count, channels);
      for (let i = 0; i < count; i++) Object.assign(sprites[first + i], { image: strip, top: i * height });
    } else if (length) {
      decoding.push(decodeFile(sprites[first], bytes));
    }
    first += count;
    offset += bytes.length;
  }
  return decoding.length ? Promise.all(decoding).then(() => sprites) : sprites;
}

/**
 * Draw a sprite into a box. Enlarged tiny images keep crisp pixels; photos stay smooth.
 * @param {CanvasRenderingContext2D} context
 * @param {Sprite} sprite
 * @param {number} x @param {number} y @param {number} width @param {number} height
 */
export function drawSprite(context, sprite, x, y, width, height) {
  if (!sprite.image) return;
  const scale = width / sprite.width;
  const isTiny = Math.max(sprite.width, sprite.height) <= TINY_PX;
  context.imageSmoothingEnabled = !sprite.isExact || scale < (isTiny ? 1 : 3);
  context.drawImage(sprite.image, 0, sprite.top, sprite.width, sprite.height, x, y, width, height);
}

/** @param {Header[]} headers @param {number} first */
function runLength(headers, first) {
  const [width, height, channels] = headers[first];
  const most = Math.min(headers.length - first, TALLEST_STRIP_PX / height);
  let count = 1;
  for (; count + 1 <= most; count++) {
    const next = headers[first + count];
    if (next[0] !== width || next[1] !== height || next[2] !== channels) break;
  }
  return count;
}

/** @param {Sprite} sprite @param {Uint8Array<ArrayBuffer>} bytes */
async function decodeFile(sprite, bytes) {
  try {
    sprite.image = await createImageBitmap(new Blob([bytes]));
  } catch {
    sprite.error = "the browser could not decode it";
  }
}

/** @param {Uint8Array} bytes @param {number} width @param {number} height @param {number} channels */
function rawImage(bytes, width, height, channels) {
  const pixels = new ImageData(width, height);
  const words = new Uint32Array(pixels.data.buffer);
  const [opaque, grey, count] = [255 << 24, 0x010101, words.length];
  // One tight loop for each layout: this runs over 200,000 pixels on every click.
  if (channels === 4) pixels.data.set(bytes);
  else if (channels === 1) for (let i = 0; i < count; i++) words[i] = (bytes[i] * grey) | opaque;
  else if (channels === 2)
    for (let i = 0; i < count; i++) words[i] = (bytes[2 * i] * grey) | (bytes[2 * i + 1] << 24);
  else {
    for (let i = 0, at = 0; i < count; i++, at += 3) {
      words[i] = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | opaque;
    }
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return canvas;
}
