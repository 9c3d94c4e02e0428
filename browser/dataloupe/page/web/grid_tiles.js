import { throttled } from "./dom.js";
import { decodeSprites } from "./sprites.js";

/** @import { Channel } from "./channel.js" */
/** @import { Sprite } from "./sprites.js" */

/**
 * @typedef {object} Tile
 * @property {number} row
 * @property {Sprite} sprite
 * @property {number} sizePx The size that the picture was made for.
 * @property {Record<string, string>} texts
 */

/**
 * @typedef {object} Need
 * @property {number} start
 * @property {number} stop
 * @property {number} count
 * @property {number} screenful
 * @property {number} sizePx
 * @property {string | null} captions
 */

const RETRY_MS = 3000;
const LARGEST_PX = 1024;
const KEPT_SCREENS = 3;

/**
 * The tiles around the screen. One request is out at a time, and names all that is missing,
 * so a slow link is never flooded and a lost message costs nothing but a wait.
 */
export class TileStore {
  /** @type {Map<number, Tile>} */
  #tiles = new Map();
  /** @type {Need | null} */
  #need = null;
  #epoch = 0;
  #seq = 0;
  /** Messages whose pictures are not ready yet, and must not be asked for again. */
  #decoding = 0;
  /** @type {ReturnType<typeof setTimeout> | null} */
  #retry = null;
  /** How many requests in a row have timed out. */
  unanswered = 0;
  #channel;
  #onChange;
  // Late enough that it never delays the frame with the visible tiles.
  #prefetch = throttled(40, () => {
    if (this.#request(1) || this.#foreseen === this.#epoch || !this.#need) return;
    this.#foreseen = this.#epoch;
    this.#channel.send("foresee");
  });
  #foreseen = 0;

  /** @param {Channel} channel @param {() => void} onChange */
  constructor(channel, onChange) {
    this.#channel = channel;
    this.#onChange = onChange;
    channel.on("tiles", (message, blob) => {
      const sprites = message.epoch === this.#epoch ? decodeSprites(message.headers, blob) : [];
      const keep = (/** @type {Sprite[]} */ decoded) => {
        if (message.epoch === this.#epoch) this.#add(message, decoded);
        if (message.seq === this.#seq) this.#answered();
        onChange();
      };
      if (Array.isArray(sprites)) return keep(sprites);
      this.#decoding++;
      sprites.finally(() => this.#decoding--).then(keep);
    });
  }

  /** @param {number} epoch */
  reset(epoch) {
    this.#epoch = epoch;
    this.#need = null;
    this.#tiles.clear();
    this.#answered();
  }

  /** @param {number} position */
  get(position) {
    return this.#tiles.get(position);
  }

  /** State what is on screen, and return whether all of it is here.
   * @param {Need} need */
  require(need) {
    this.#need = need;
    const reach = KEPT_SCREENS * need.screenful;
    for (const position of this.#tiles.keys()) {
      if (position < need.start - reach || position >= need.stop + reach) this.#tiles.delete(position);
    }
    const isComplete = !this.#request(0);
    if (isComplete) this.#prefetch();
    return isComplete;
  }

  /** Ask for what is missing within so many screens, and return whether anything is.
   * @param {number} screens */
  #request(screens) {
    const need = this.#need;
    if (!need) return false;
    const reach = screens * need.screenful;
    const positions = [];
    for (let p = need.start; p < Math.min(need.stop + reach, need.count); p++) {
      if (this.#lacks(p, need)) positions.push(p);
    }
    for (let p = need.start - 1; p >= Math.max(need.start - reach, 0); p--) {
      if (this.#lacks(p, need)) positions.push(p);
    }
    if (positions.length && this.#retry === null && !this.#decoding && !this.#channel.signal.aborted) {
      const { sizePx, screenful } = need;
      this.#channel.send("want", { epoch: this.#epoch, seq: ++this.#seq, positions, sizePx, screenful });
      // A kernel that is busy for an hour should not come back to a thousand requests.
      this.#retry = setTimeout(
        () => {
          this.#retry = null;
          this.unanswered++;
          this.#onChange();
        },
        RETRY_MS * 2 ** this.unanswered,
      );
    }
    return positions.length > 0;
  }

  /** @param {number} position @param {Need} need */
  #lacks(position, { sizePx, captions }) {
    const tile = this.#tiles.get(position);
    if (!tile || (captions !== null && !(captions in tile.texts))) return true;
    return !tile.sprite.isExact && tile.sizePx < Math.min(sizePx, LARGEST_PX);
  }

  #answered() {
    if (this.#retry !== null) clearTimeout(this.#retry);
    this.#retry = null;
    this.unanswered = 0;
  }

  /**
   * @param {{positions: number[], rows: number[], sizePx: number, texts: Record<string, string[]>}} message
   * @param {Sprite[]} sprites
   */
  #add({ positions, rows, sizePx, texts }, sprites) {
    const columns = Object.entries(texts);
    positions.forEach((position, i) => {
      const own = Object.fromEntries(columns.map(([name, values]) => [name, values[i]]));
      this.#tiles.set(position, { row: rows[i], sprite: sprites[i], sizePx, texts: own });
    });
  }
}
