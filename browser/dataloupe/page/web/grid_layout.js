import { clamp } from "./dom.js";

const GAP_PX = 4;
const MARGIN_PX = 8;
// Browsers cap an element's height at 17 to 33 million pixels, less when the page is zoomed.
const TALLEST_PX = 4_000_000;

/**
 * @typedef {object} View
 * @property {number} epoch
 * @property {string} queryKey The same whenever the query is.
 * @property {number} count
 * @property {boolean} isFiltered
 * @property {number} [hidden] If none match, how many would but are excluded.
 * @property {boolean} isWaiting
 * @property {number} aspect
 * @property {number} tilePx
 * @property {string | null} captions
 * @property {number | null} focus
 */

/** Where each position lies. An offset is a distance from the top of the whole grid. */
export class GridLayout {
  /** @param {View} view @param {number} width @param {number} height */
  constructor({ count, aspect, tilePx, captions }, width, height) {
    const room = Math.max(width - 2 * MARGIN_PX, 16);
    this.count = count;
    this.width = width;
    this.height = height;
    const wanted = Math.min(Math.round(tilePx * Math.sqrt(aspect)), room);
    // Large tiles flex to fill the row. Small ones keep their size, and so their pixels' evenness.
    const isLarge = wanted > 96;
    this.columns = (isLarge ? Math.round : Math.floor)((room + GAP_PX) / (wanted + GAP_PX));
    this.pitchX = (room + GAP_PX) / this.columns;
    this.tileWidth = isLarge ? Math.floor(this.pitchX - GAP_PX) : wanted;
    this.tileHeight = Math.round(this.tileWidth / aspect);
    /** The captions' font size, or 0 for none. */
    this.captionPx = captions === null || wanted < 32 ? 0 : isLarge ? 12 : 10.5;
    this.pitchY = this.tileHeight + GAP_PX + Math.round(this.captionPx * 1.35);
    this.rows = Math.ceil(count / this.columns);
    this.pageRows = Math.max(1, Math.floor(height / this.pitchY));
    this.screenful = Math.ceil(height / this.pitchY) * this.columns;

    const fullHeight = this.rows * this.pitchY + 2 * MARGIN_PX;
    this.maxOffset = Math.max(0, fullHeight - height);
    this.scrollHeight = Math.min(fullHeight, TALLEST_PX);
    /** Pixels of grid for each pixel of scrolling. */
    this.scrollScale = fullHeight > TALLEST_PX ? this.maxOffset / (TALLEST_PX - height) : 1;
  }

  /** @param {number} position */
  left(position) {
    const slack = (this.pitchX - GAP_PX - this.tileWidth) / 2;
    return MARGIN_PX + (position % this.columns) * this.pitchX + slack;
  }

  /** @param {number} position */
  top(position) {
    return MARGIN_PX + Math.floor(position / this.columns) * this.pitchY;
  }

  /** @param {number} offset @returns {[number, number]} The first position and one past the last. */
  visible(offset) {
    const firstRow = Math.floor((offset - MARGIN_PX) / this.pitchY);
    const endRow = Math.ceil((offset + this.height - MARGIN_PX) / this.pitchY);
    return [clamp(firstRow * this.columns, 0, this.count), clamp(endRow * this.columns, 0, this.count)];
  }

  /** @param {number} x @param {number} offset */
  positionAt(x, offset) {
    const column = Math.floor((x - MARGIN_PX + GAP_PX / 2) / this.pitchX);
    const position = Math.floor((offset - MARGIN_PX + GAP_PX / 2) / this.pitchY) * this.columns + column;
    const isInside = column >= 0 && column < this.columns && position >= 0 && position < this.count;
    return isInside ? position : null;
  }

  /** Return the offset nearest to this one at which position is wholly in view.
   * @param {number} position @param {number} offset */
  revealing(position, offset) {
    const top = this.top(position);
    return Math.min(top - MARGIN_PX, Math.max(offset, top + this.pitchY + MARGIN_PX - this.height));
  }
}
