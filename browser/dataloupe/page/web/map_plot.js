import { clamp, h } from "./dom.js";

/** @typedef {[number, number]} Point */

/**
 * @typedef {object} Scene
 * @property {Uint16Array} places x and y of each sample.
 * @property {Uint16Array} codes Each sample's place among the colours.
 * @property {string[]} colours
 * @property {Uint8Array} matches A bit for each sample.
 * @property {Point[]} outline The lasso, from 0 to 1.
 * @property {number | null} focus
 * @property {boolean} isDark
 */

const FULL = 65535;
const REACH_PX = 9;
const MOST_ZOOM = 300;

/** Points written straight into pixels, which keeps a million of them smooth without WebGL. */
export class Plot {
  static NO_COLOUR = "#9097a3";

  /** @type {HTMLCanvasElement} */
  canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": "Map of the samples" });
  /** @type {Scene} */
  #scene = {
    places: new Uint16Array(),
    codes: new Uint16Array(),
    colours: [],
    matches: new Uint8Array(),
    outline: [],
    focus: null,
    isDark: false,
  };
  #centre = [0.5, 0.5];
  #zoom = 1;
  #isDue = false;
  /** @type {ImageData | undefined} */
  #pixels;

  /** @param {Partial<Scene>} changes */
  update(changes) {
    Object.assign(this.#scene, changes);
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => this.#draw());
  }

  fit() {
    [this.#centre, this.#zoom] = [[0.5, 0.5], 1];
    this.update({});
  }

  /** @param {number} x @param {number} y */
  pan(x, y) {
    this.#centre = [x, y].map((by, axis) => clamp(this.#centre[axis] - by / this.#scale, 0, 1));
    this.update({});
  }

  /** @param {number} factor @param {Point} [around] */
  zoom(factor, around = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const before = this.placeOf(around);
    this.#zoom = clamp(this.#zoom * factor, 1 / 2, MOST_ZOOM);
    const [x, y] = this.#toScreen(before);
    this.pan(around[0] - x, around[1] - y);
  }

  /** @param {Point} point @returns {Point} */
  placeOf([x, y]) {
    const [left, top] = this.#toScreen([0, 0]);
    return [(x - left) / this.#scale, (y - top) / this.#scale];
  }

  /** @param {number} row */
  screenOf(row) {
    const { places } = this.#scene;
    return this.#toScreen([places[2 * row] / FULL, places[2 * row + 1] / FULL]);
  }

  /** Return the closest matching sample within reach.
   * @param {Point} point */
  nearest(point) {
    const { places, matches } = this.#scene;
    const [x, y] = this.placeOf(point).map((each) => each * FULL);
    let [best, least] = [-1, ((REACH_PX * FULL) / this.#scale) ** 2];
    for (let row = 0; 2 * row < places.length; row++) {
      const distance = (places[2 * row] - x) ** 2 + (places[2 * row + 1] - y) ** 2;
      if (distance < least && matches[row >> 3] & (1 << (row & 7))) [best, least] = [row, distance];
    }
    return best < 0 ? null : best;
  }

  get #scale() {
    return 0.94 * this.#zoom * Math.min(this.canvas.clientWidth, this.canvas.clientHeight);
  }

  /** @param {Point} place @returns {Point} */
  #toScreen([x, y]) {
    const { clientWidth, clientHeight } = this.canvas;
    return [
      clientWidth / 2 + (x - this.#centre[0]) * this.#scale,
      clientHeight / 2 + (y - this.#centre[1]) * this.#scale,
    ];
  }

  #draw() {
    this.#isDue = false;
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((each) =>
      Math.round(each * devicePixelRatio),
    );
    const context = canvas.getContext("2d");
    if (!width || !height || !context) return;
    if (this.#pixels?.width !== width || this.#pixels.height !== height) {
      Object.assign(canvas, { width, height });
      this.#pixels = new ImageData(width, height);
    }
    this.#paintPoints(this.#pixels);
    context.putImageData(this.#pixels, 0, 0);
    this.#paintMarks(context);
    canvas.dataset.points = String(this.#scene.places.length / 2);
  }

  /** @param {ImageData} pixels */
  #paintPoints({ data, width, height }) {
    const { places, codes, colours, matches, isDark } = this.#scene;
    const words = new Uint32Array(data.buffer).fill(0);
    const [palette, faint] = [
      [...colours, Plot.NO_COLOUR].map(asWord),
      asWord(isDark ? "#33353d" : "#e2e3e9"),
    ];
    const count = places.length / 2;
    const size = Math.round(
      devicePixelRatio * clamp((0.35 * this.#scale) / Math.sqrt(count), count < 200_000 ? 2 : 1, 7),
    );
    const dot = dotOffsets(size, width);
    const [left, top] = this.#toScreen([0, 0]).map((each) => each * devicePixelRatio - size / 2);
    const step = (this.#scale * devicePixelRatio) / FULL;
    // Striding through the rows keeps the last class of a sorted dataset from covering the others.
    const stride = [7919, 7907].find((prime) => count % prime) ?? 1;
    for (let turn = 0, row = 0; turn < count; turn++, row = (row + stride) % count) {
      const x = (left + places[2 * row] * step) | 0;
      const y = (top + places[2 * row + 1] * step) | 0;
      if (x < 0 || y < 0 || x > width - size || y > height - size) continue;
      const word = matches[row >> 3] & (1 << (row & 7)) ? palette[Math.min(codes[row], colours.length)] : 0;
      for (let i = 0; i < dot.length; i++) {
        const at = y * width + x + dot[i];
        words[at] = word || words[at] || faint;
      }
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  #paintMarks(context) {
    const { outline, focus, isDark } = this.#scene;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(context, {
      strokeStyle: isDark ? "#e8e9ed" : "#1b1d24",
      lineWidth: 1.5,
      lineJoin: "round",
    });
    context.beginPath();
    for (const corner of outline) context.lineTo(...this.#toScreen(corner));
    context.closePath();
    context.stroke();
    context.beginPath();
    if (focus !== null) context.arc(...this.screenOf(focus), 7, 0, 2 * Math.PI);
    context.stroke();
  }
}

/** @param {string} colour As #rrggbb. */
function asWord(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return (red | (green << 8) | (blue << 16) | (255 << 24)) >>> 0;
}

/** Return where a round dot's pixels lie, counted from its top left corner.
 * @param {number} size @param {number} width */
function dotOffsets(size, width) {
  const cells = Array.from({ length: size * size }, (_, i) => [i % size, Math.floor(i / size)]);
  const middle = (size - 1) / 2;
  return Int32Array.from(
    cells.filter(([x, y]) => Math.hypot(x - middle, y - middle) <= size / 2),
    ([x, y]) => y * width + x,
  );
}
