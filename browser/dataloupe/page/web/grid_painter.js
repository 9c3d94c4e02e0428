import { drawSprite } from "./sprites.js";
/** @import { GridLayout } from "./grid_layout.js" */
/** @import { Tile } from "./grid_tiles.js" */

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** Draws tiles on a canvas, in device pixels so that no edge is blurred. */
export class GridPainter {
  /** @type {Map<string, string>} */
  #shortened = new Map();
  #ink = { text: "", accent: "", page: "", blank: "", danger: "" };
  #ratio = 1;
  #context;
  /** @type {GridLayout | null} */
  #layout = null;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  }

  /** Take up a new layout, pixel density or theme.
   * @param {GridLayout} layout */
  prepare(layout) {
    const { canvas } = this;
    if (layout.pitchX !== this.#layout?.pitchX || this.#shortened.size > 5000) this.#shortened.clear();
    this.#layout = layout;
    this.#ratio = devicePixelRatio;
    const [width, height] = [layout.width, layout.height].map((size) => Math.round(size * this.#ratio));
    // A new size means a new buffer, so the canvas stays wide when the inspector narrows the grid.
    if (canvas.width < width || canvas.height !== height) Object.assign(canvas, { width, height });
    Object.assign(canvas.style, { width: `${canvas.width / this.#ratio}px`, height: `${layout.height}px` });
    // The style sheet lends the theme's colours through properties that a canvas does not use.
    const style = getComputedStyle(canvas);
    this.#ink = {
      text: style.color,
      accent: style.caretColor,
      page: style.backgroundColor,
      blank: style.columnRuleColor,
      danger: style.textDecorationColor,
    };
    this.#context.font = `${layout.captionPx * this.#ratio}px ${style.fontFamily}`;
    this.#context.textAlign = "center";
  }

  clear() {
    this.#context.fillStyle = this.#ink.page;
    this.#context.fillRect(0, 0, this.canvas.width, this.canvas.height);
  }

  /**
   * @param {Tile | undefined} tile
   * @param {number} left @param {number} top
   * @param {{caption: string | null, isSelected: boolean, isCursor: boolean}} marks
   */
  tile(tile, left, top, { caption, isSelected, isCursor }) {
    const [context, layout, ratio] = [this.#context, this.#layout, this.#ratio];
    if (!layout) return;
    const [x, y, width, height] = [left, top, layout.tileWidth, layout.tileHeight].map((n) =>
      Math.round(n * ratio),
    );
    const cell = { x, y, width, height };
    const box = tile?.sprite.image ? fitted(tile.sprite, cell) : cell;
    if (tile?.sprite.image) drawSprite(context, tile.sprite, box.x, box.y, box.width, box.height);
    else this.#blank(cell, Boolean(tile));
    const marks = tile?.texts["-marks"] ?? "";
    this.#marks(box, marks);
    if (isSelected) this.#selection(box);
    if (isCursor) {
      // The inner line parts the ring from a picture of its own colour.
      this.#outline(box, 4, this.#ink.accent);
      this.#outline(box, 1.5, this.#ink.page);
    }
    if (tile && caption !== null && layout.captionPx) {
      const text = this.#fit(tile.texts[caption] ?? "", layout.pitchX - 3, caption === "id");
      context.fillStyle = marks.includes("wrong")
        ? this.#ink.danger
        : isSelected
          ? this.#ink.accent
          : this.#ink.text;
      context.fillText(text, x + width / 2, box.y + box.height + (layout.captionPx + 1.5) * ratio);
    }
  }

  /** @param {Box} box @param {boolean} isBroken */
  #blank({ x, y, width, height }, isBroken) {
    const context = this.#context;
    context.fillStyle = this.#ink.blank;
    context.fillRect(x, y, width, height);
    if (!isBroken) return;
    const [midX, midY, arm] = [x + width / 2, y + height / 2, Math.min(width, height) / 7];
    const cross = `M${midX - arm} ${midY - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`;
    this.#stroke(new Path2D(cross), 2, this.#ink.danger);
  }

  /** A mistake gets a ring, a decision a dog-ear, and an excluded sample a veil.
   * @param {Box} box @param {string} marks */
  #marks(box, marks) {
    const [context, ear] = [this.#context, 12 * this.#ratio];
    if (marks.includes("excluded")) {
      Object.assign(context, { fillStyle: this.#ink.page, globalAlpha: 0.6 });
      context.fillRect(box.x, box.y, box.width, box.height);
      context.globalAlpha = 1;
    }
    if (marks.includes("wrong")) this.#outline(box, 2, this.#ink.danger);
    if (!marks.includes("decided")) return;
    const corner = new Path2D(`M${box.x + box.width} ${box.y}v${ear}l${-ear} ${-ear}z`);
    this.#stroke(corner, 2, this.#ink.page);
    context.fillStyle = this.#ink.accent;
    context.fill(corner);
  }

  /** @param {Box} box */
  #selection(box) {
    const [context, unit] = [this.#context, this.#ratio];
    this.#outline(box, 2, this.#ink.accent);
    if (box.width < 32 * unit) return;
    context.fillStyle = this.#ink.accent;
    context.fillRect(box.x, box.y, 13 * unit, 13 * unit);
    const tick = `M${box.x + 2.5 * unit} ${box.y + 6.5 * unit}l${2.5 * unit} ${2.5 * unit}l${4.5 * unit} ${-5.5 * unit}`;
    this.#stroke(new Path2D(tick), 1.6, this.#ink.page);
  }

  /** @param {Box} box @param {number} linePx @param {string} colour */
  #outline({ x, y, width, height }, linePx, colour) {
    const out = (linePx * this.#ratio) / 2;
    const path = new Path2D();
    path.roundRect(x - out, y - out, width + 2 * out, height + 2 * out, 2 * out);
    this.#stroke(path, linePx, colour);
  }

  /** @param {Path2D} path @param {number} linePx @param {string} colour */
  #stroke(path, linePx, colour) {
    this.#context.lineWidth = linePx * this.#ratio;
    this.#context.strokeStyle = colour;
    this.#context.stroke(path);
  }

  /** Shorten text to a width. Ids differ at their ends, so they lose their start.
   * @param {string} text @param {number} widthPx @param {boolean} keepsEnd */
  #fit(text, widthPx, keepsEnd) {
    let fitting = this.#shortened.get(text);
    if (fitting === undefined) {
      const characters = [...text];
      const cut = (/** @type {number} */ length) =>
        keepsEnd ? `…${characters.slice(-length).join("")}` : `${characters.slice(0, length).join("")}…`;
      const overflow = (/** @type {string} */ each) =>
        this.#context.measureText(each).width / (widthPx * this.#ratio);
      fitting = text;
      let length = Math.ceil(characters.length / overflow(text));
      while (length >= 1 && overflow(fitting) > 1) fitting = cut(length--);
      this.#shortened.set(text, fitting);
    }
    return fitting;
  }
}

/** Return the largest box of a picture's shape that stands on the bottom of cell.
 * @param {{width: number, height: number}} picture @param {Box} cell @returns {Box} */
function fitted(picture, cell) {
  const scale = Math.min(cell.width / picture.width, cell.height / picture.height);
  const [width, height] = [picture.width, picture.height].map((size) =>
    Math.max(1, Math.round(size * scale)),
  );
  return { x: cell.x + ((cell.width - width) >> 1), y: cell.y + cell.height - height, width, height };
}
