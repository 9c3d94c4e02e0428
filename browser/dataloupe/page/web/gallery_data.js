/** @import { Header } from "./sprites.js" */

/** @typedef {{header: Header, data: Uint8Array<ArrayBuffer>}} Picture */

const KEPT_BYTES = 128 * 2 ** 20;

/** @param {string} base64 */
export function fromBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** Return the bytes that Python packed into an element.
 * @param {Element | null} element */
export async function unpack(element) {
  const packed = new Response(fromBase64(element?.textContent ?? "")).body;
  const stream = packed?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {Uint8Array} bytes */
export function utf8(bytes) {
  return new TextDecoder().decode(bytes);
}

/** The file's pictures, unpacked a block at a time. */
export class PictureBlocks {
  #elements = document.querySelectorAll("script.block");
  /** @type {Map<number, Promise<Picture[]>>} */
  #open = new Map();
  #bytes = 0;
  #blockRows;

  /** @param {number} blockRows */
  constructor(blockRows) {
    this.#blockRows = blockRows;
  }

  /** @param {number} row */
  async get(row) {
    const number = Math.floor(row / this.#blockRows);
    const block = this.#open.get(number) ?? this.#read(number);
    this.#open.set(number, block);
    return (await block)[row % this.#blockRows];
  }

  /** @param {number} number */
  async #read(number) {
    const bytes = await unpack(this.#elements[number]);
    this.#bytes += bytes.length;
    if (this.#bytes > KEPT_BYTES) {
      this.#open.clear();
      this.#bytes = 0;
    }
    let end = bytes.indexOf("\n".charCodeAt(0)) + 1;
    /** @type {Header[]} */
    const headers = JSON.parse(utf8(bytes.subarray(0, end)));
    return headers.map((header) => {
      end += header[3];
      return { header, data: bytes.subarray(end - header[3], end) };
    });
  }
}
