import { clamp, h, onResize, throttled } from "./dom.js";
import { drawSprite } from "./sprites.js";

/** @import { Sprite } from "./sprites.js" */

const LARGEST_PIXEL_PX = 64;

/** One image with zoom and pan. Coordinates are the original's pixels, whatever was sent. */
export class Viewer {
  /** @type {{sprite: Sprite, width: number, height: number} | null} */
  #image = null;
  /** @type {{sprite: Sprite, box: number[]} | null} A sharper copy of the part in view. */
  #detail = null;
  /** @type {number[] | null} */
  #pointer = null;
  #reported = "";
  /** 1 fits the frame. The centre is a share of the image's width and height. */
  #zoom = 1;
  #centre = [0.5, 0.5];
  #frame = [0, 0];
  #onPoint;
  #wantDetail;

  /**
   * @param {AbortSignal} signal
   * @param {(pixel: [number, number] | null) => void} onPoint
   * @param {(box: number[]) => void} onDetail
   */
  constructor(signal, onPoint, onDetail) {
    this.#onPoint = onPoint;
    this.#wantDetail = throttled(120, () => {
      const box = this.#blurredBox();
      if (box && String(box) !== String(this.#detail?.box)) onDetail(box);
    });
    /** @type {HTMLCanvasElement} */
    this.canvas = h("canvas", { role: "img", "aria-label": "The sample's image" });
    onResize(this.canvas, signal, () => {
      if (String([this.canvas.clientWidth, this.canvas.clientHeight]) !== String(this.#frame)) this.#draw();
    });
    this.#listen();
  }

  /** @param {Sprite} sprite @param {number} width @param {number} height */
  show(sprite, width, height) {
    // Equal sizes keep their zoom, so that one spot can be compared across samples.
    if (width !== this.#image?.width || height !== this.#image?.height) this.#zoom = 1;
    this.#image = { sprite, width, height };
    this.#detail = null;
    this.#reported = "";
    this.#draw();
  }

  /** @param {Sprite} sprite @param {number[]} box */
  showDetail(sprite, box) {
    this.#detail = { sprite, box };
    this.#draw();
  }

  clear() {
    this.#image = this.#detail = null;
    this.#draw();
  }

  /** @param {number} factor @param {number[]} [at] The point of the frame that stays still. */
  zoomBy(factor, at = this.#frame.map((side) => side / 2)) {
    if (!this.#image) return;
    const before = this.#placement();
    const most = Math.max(2, (LARGEST_PIXEL_PX * this.#zoom) / before.scale);
    const ratio = clamp(this.#zoom * factor, 1, most) / this.#zoom;
    this.#zoom *= ratio;
    this.#centre = this.#centre.map(
      (centre, axis) => centre + ((at[axis] - this.#frame[axis] / 2) / before.size[axis]) * (1 - 1 / ratio),
    );
    this.#draw();
  }

  #placement() {
    const { width, height } = this.#image ?? { width: 1, height: 1 };
    const fit = Math.min(this.#frame[0] / width, this.#frame[1] / height);
    // A whole number of screen pixels for each stored one keeps them all the same size.
    const scale = (fit >= 4 ? Math.floor(fit) : fit) * this.#zoom;
    const size = [width * scale, height * scale];
    this.#centre = this.#centre.map((centre, axis) => {
      const half = Math.min(this.#frame[axis] / size[axis] / 2, 0.5);
      return clamp(centre, half, 1 - half);
    });
    const origin = size.map((side, axis) => this.#frame[axis] / 2 - this.#centre[axis] * side);
    return { scale, size, origin };
  }

  #draw() {
    const { canvas } = this;
    const ratio = devicePixelRatio;
    this.#frame = [canvas.clientWidth, canvas.clientHeight];
    const [width, height] = this.#frame.map((side) => Math.round(side * ratio));
    if (width && (canvas.width !== width || canvas.height !== height))
      Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context?.reset();
    if (!context || !this.#image || !width || !height) return;
    const { scale, origin } = this.#placement();
    /** @param {number[]} box @returns {[number, number, number, number]} */
    const onCanvas = ([left, top, right, bottom]) => [
      Math.round((origin[0] + left * scale) * ratio),
      Math.round((origin[1] + top * scale) * ratio),
      (right - left) * scale * ratio,
      (bottom - top) * scale * ratio,
    ];
    context.imageSmoothingQuality = "high";
    drawSprite(context, this.#image.sprite, ...onCanvas([0, 0, this.#image.width, this.#image.height]));
    if (this.#detail) {
      context.clearRect(...onCanvas(this.#detail.box));
      drawSprite(context, this.#detail.sprite, ...onCanvas(this.#detail.box));
    }
    const pixel = this.#point(scale, origin);
    if (pixel && scale >= 6) {
      const [x, y] = pixel;
      Object.assign(context, {
        globalCompositeOperation: "difference",
        strokeStyle: "#fff",
        lineWidth: 2 * ratio,
      });
      context.strokeRect(...onCanvas([x, y, x + 1, y + 1]));
    }
    canvas.dataset.zoom = this.#zoom.toFixed(2);
    canvas.classList.toggle("zoomed", this.#zoom > 1);
    this.#wantDetail();
  }

  /** Return the part in view, if the preview has too few pixels for it. */
  #blurredBox() {
    if (!this.#image || this.#image.sprite.isExact || !this.#frame[0]) return null;
    const { width, height, sprite } = this.#image;
    const { scale, size, origin } = this.#placement();
    if (size[0] * devicePixelRatio <= sprite.width) return null;
    const starts = origin.map((start) => Math.max(0, Math.floor(-start / scale)));
    const ends = [width, height].map((side, axis) =>
      Math.min(side, Math.ceil((this.#frame[axis] - origin[axis]) / scale)),
    );
    return [...starts, ...ends];
  }

  /** Report the pixel under the pointer, which zooming changes as much as moving does.
   * @param {number} scale @param {number[]} origin */
  #point(scale, origin) {
    const [x, y] = (this.#pointer ?? [-1e9, -1e9]).map((at, axis) => Math.floor((at - origin[axis]) / scale));
    const isInside = this.#image && x >= 0 && y >= 0 && x < this.#image.width && y < this.#image.height;
    /** @type {[number, number] | null} */
    const pixel = isInside ? [x, y] : null;
    if (String(pixel) !== this.#reported) this.#onPoint(pixel);
    this.#reported = String(pixel);
    return pixel;
  }

  #listen() {
    const { canvas } = this;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), [event.offsetX, event.offsetY]);
    });
    // The viewer may have opened under the pointer, between the two clicks on a tile.
    let firstClickAt = -Infinity;
    canvas.addEventListener("click", ({ detail, timeStamp, offsetX, offsetY }) => {
      if (detail === 1) firstClickAt = timeStamp;
      else if (detail === 2 && timeStamp - firstClickAt < 1000)
        this.zoomBy(this.#zoom > 1 ? 0 : 4, [offsetX, offsetY]);
    });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointerleave", () => {
      this.#pointer = null;
      this.#draw();
    });
    canvas.addEventListener("pointermove", (event) => {
      this.#pointer = [event.offsetX, event.offsetY];
      if (canvas.hasPointerCapture(event.pointerId)) {
        const [moves, { size }] = [[event.movementX, event.movementY], this.#placement()];
        this.#centre = this.#centre.map((centre, axis) => centre - moves[axis] / size[axis]);
      }
      this.#draw();
    });
  }
}
