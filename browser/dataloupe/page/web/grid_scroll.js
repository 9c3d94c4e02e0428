import { clamp } from "./dom.js";
import { GridLayout } from "./grid_layout.js";

/** @import { View } from "./grid_layout.js" */

/** @typedef {{position: number, y: number}} Place A tile, and its height on the screen. */

const OWN_PAGE = "meta[name=application-name][content=dataloupe]";
const PLACE_KEY = "dataloupe-place";

/** Which part of the grid is in view. It keeps that part through resizing and changes of filter. */
export class GridScroll {
  offset = 0;
  /** @type {Place | null} Held until the user scrolls, so that resizing back and forth never drifts. */
  #place = null;
  /** @type {Map<string, Place>} Where each query was left. */
  #places = new Map();
  #ownScrollTop = 0;
  #scroller;
  #onMove;

  /** @param {HTMLElement} scroller @param {View} view @param {() => void} onMove */
  constructor(scroller, view, onMove) {
    this.layout = new GridLayout(view, 0, 0);
    this.#scroller = scroller;
    this.#onMove = onMove;
    scroller.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = scroller;
      if (scrollTop === this.#ownScrollTop || !clientHeight) return;
      const isAtEnd = scrollTop >= scrollHeight - clientHeight - 1;
      this.offset = isAtEnd ? this.layout.maxOffset : scrollTop * this.layout.scrollScale;
      this.#ownScrollTop = scrollTop;
      this.#place = null;
      onMove();
    });
    scroller.addEventListener("wheel", (event) => {
      // With a scaled scrollbar, one notch of the wheel would fly past whole screens.
      if (this.layout.scrollScale === 1 || event.ctrlKey) return;
      event.preventDefault();
      this.to(this.offset + event.deltaY * (event.deltaMode ? 32 : 1));
    });
  }

  /** @returns {[number, number]} The first position in view, and one past the last. */
  get visible() {
    return this.layout.height ? this.layout.visible(this.offset) : [0, 0];
  }

  /** Keep this tile at its height when the layout next changes.
   * @param {number} position */
  hold(position) {
    this.#place = { position, y: this.layout.top(position) - this.offset };
    return this.#place;
  }

  /** @param {string} left @param {string} entered */
  switchQuery(left, entered) {
    this.#places.set(left, this.#place ?? this.hold(this.visible[0]));
    this.#place = this.#places.get(entered) ?? { position: 0, y: this.layout.top(0) };
  }

  /** Keep the place for a reload of a page that is ours alone, as after a lost connection. */
  remember() {
    if (!document.querySelector(OWN_PAGE)) return;
    const place = this.#place ?? this.hold(this.visible[0]);
    sessionStorage.setItem(PLACE_KEY, JSON.stringify({ href: location.href, place }));
  }

  /** @param {number} count */
  recall(count) {
    const kept = document.querySelector(OWN_PAGE) && JSON.parse(sessionStorage.getItem(PLACE_KEY) ?? "null");
    if (kept?.href !== location.href || kept.place.position >= count) return;
    [this.#place, this.offset] = [kept.place, 1];
  }

  /** @param {View} view */
  arrange(view) {
    const { position, y } = this.#place ?? this.hold(this.visible[0]);
    const { clientWidth, clientHeight, firstElementChild: spacer } = this.#scroller;
    // A hidden grid has no size, and keeps its old one so that it comes back as it was.
    this.layout = new GridLayout(view, clientWidth || this.layout.width, clientHeight || this.layout.height);
    /** @type {HTMLElement} */ (spacer).style.height = `${this.layout.scrollHeight}px`;
    const staysAtTop = this.offset === 0 && this.layout.revealing(position, 0) === 0;
    this.#move(staysAtTop ? 0 : this.layout.top(position) - y);
  }

  /** @param {number} position @param {number} [shift] How far to scroll in any case. */
  reveal(position, shift = 0) {
    this.#move(this.layout.revealing(position, this.offset + shift));
    this.hold(position);
  }

  /** @param {number} offset */
  to(offset) {
    this.#place = null;
    this.#move(offset);
  }

  /** @param {number} offset */
  #move(offset) {
    this.offset = clamp(offset, 0, this.layout.maxOffset);
    this.#scroller.scrollTop = this.offset / this.layout.scrollScale;
    this.#ownScrollTop = this.#scroller.scrollTop;
    this.#onMove();
  }
}
