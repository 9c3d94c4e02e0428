import { clamp, fill, h, onKeys, onResize, watchTheme } from "./dom.js";
import { GridLayout } from "./grid_layout.js";
import { GridPainter } from "./grid_painter.js";
import { TileStore } from "./grid_tiles.js";
/** @import { View } from "./grid_layout.js" */
/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountGrid(root, channel) {
  new Grid(root, channel);
}

class Grid {
  /** @type {View} */
  view = {
    epoch: 0,
    count: 0,
    isFiltered: false,
    isWaiting: true,
    aspect: 1,
    tilePx: 56,
    captions: null,
    focus: null,
  };
  layout = new GridLayout(this.view, 0, 0);
  offset = 0;
  /** The position that the keyboard is on, and where a range of selection starts. */
  cursor = 0;
  anchor = 0;
  showsCursor = false;
  /** One bit for each row of the dataset. */
  selection = new Uint8Array();
  isPaintDue = false;
  wasHidden = false;
  ownScrollTop = 0;

  /** @param {HTMLElement} root @param {Channel} channel */
  constructor(root, channel) {
    this.channel = channel;
    this.painter = new GridPainter(h("canvas"));
    this.tiles = new TileStore(channel, () => this.repaint());
    this.spacer = h(".spacer", { "aria-hidden": "true" }, this.painter.canvas);
    // A canvas says nothing to a screen reader, so one real cell follows the cursor.
    this.cell = h("", { role: "gridcell", id: "cursor" });
    this.cellRow = h(".visually-hidden", { role: "row" }, this.cell);
    this.scroller = h(
      ".scroller",
      {
        role: "grid",
        tabindex: 0,
        "aria-label": "Samples",
        "aria-busy": "true",
        "aria-multiselectable": "true",
        "aria-activedescendant": "cursor",
      },
      this.spacer,
      this.cellRow,
    );
    this.empty = h(".empty", { hidden: true });
    fill(root, this.scroller, this.empty);

    channel.on("view", (view) => this.show(view));
    channel.on("selection", (_, bits) => {
      this.selection = bits;
      this.repaint();
    });
    onResize(this.scroller, channel.signal, () => {
      const { clientWidth, clientHeight } = this.scroller;
      const isSame = clientWidth === this.layout.width && clientHeight === this.layout.height;
      if (!isSame || this.wasHidden) this.arrange();
    });
    watchTheme(root, () => this.arrange());
    root.addEventListener("take-focus", () => this.scroller.focus({ preventScroll: true }));
    this.listenToPointer();
    this.listenToKeys();
  }

  /** @param {View} view */
  show(view) {
    const before = this.view;
    this.view = view;
    const isNew = view.epoch !== before.epoch;
    if (isNew) {
      this.tiles.reset(view.epoch);
      this.offset = this.cursor = this.anchor = 0;
      this.layout = new GridLayout(view, this.layout.width, this.layout.height);
      this.showEmptiness();
    }
    const hasMoved = view.focus !== null && view.focus !== before.focus && (!isNew || !before.epoch);
    if (hasMoved) this.cursor = this.anchor = view.focus ?? 0;
    // By then the other parts have had their messages, and the grid has its final size.
    queueMicrotask(() => {
      this.arrange();
      if (hasMoved) this.scrollTo(this.layout.revealing(this.cursor, this.offset));
    });
    this.repaint();
  }

  showEmptiness() {
    const { count, isFiltered, isWaiting } = this.view;
    this.empty.hidden = count > 0 || isWaiting;
    const clear = h("button.outlined", { onclick: () => this.channel.send("unfilter") }, "Clear filters");
    fill(
      this.empty,
      h("p", {}, isFiltered ? "No samples match." : "This dataset has no samples."),
      isFiltered && clear,
    );
  }

  /** Lay the grid out anew, keeping the cursor's tile, or else the first one, at its height. */
  arrange() {
    const { clientWidth, clientHeight } = this.scroller;
    const before = this.layout;
    const [start, stop] = before.visible(this.offset);
    const kept = this.cursor >= start && this.cursor < stop ? this.cursor : start;
    this.wasHidden = !clientHeight;
    // A hidden grid has no size, and keeps its old one so that it comes back as it was.
    this.layout = new GridLayout(this.view, clientWidth || before.width, clientHeight || before.height);
    this.spacer.style.height = `${this.layout.scrollHeight}px`;
    this.painter.prepare(this.layout);
    const isAtTop = this.offset === 0 && this.layout.revealing(kept, 0) === 0;
    this.scrollTo(isAtTop ? 0 : this.offset + this.layout.top(kept) - before.top(kept));
  }

  /** @param {number} offset */
  scrollTo(offset) {
    this.offset = clamp(offset, 0, this.layout.maxOffset);
    this.scroller.scrollTop = this.offset / this.layout.scrollScale;
    this.ownScrollTop = this.scroller.scrollTop;
    this.repaint();
  }

  repaint() {
    if (this.isPaintDue) return;
    this.isPaintDue = true;
    queueMicrotask(() => {
      this.isPaintDue = false;
      if (this.view.epoch) this.paint();
    });
  }

  paint() {
    const { layout, view, offset } = this;
    const [start, stop] = layout.height ? layout.visible(offset) : [0, 0];
    const isComplete = this.tiles.require({
      start,
      stop,
      count: view.count,
      screenful: layout.screenful,
      sizePx: Math.max(layout.tileWidth, layout.tileHeight) * devicePixelRatio,
      captions: view.captions,
    });
    this.painter.clear();
    for (let position = start; position < stop; position++) {
      this.painter.tile(this.tiles.get(position), layout.left(position), layout.top(position) - offset, {
        caption: view.captions,
        isSelected: this.isSelected(position),
        isCursor: position === view.focus || (this.showsCursor && position === this.cursor),
      });
    }
    this.announce(start, stop, !isComplete || view.isWaiting || !layout.height);
  }

  /** @param {number} start @param {number} stop @param {boolean} isBusy */
  announce(start, stop, isBusy) {
    const { scroller, layout, cursor } = this;
    Object.assign(scroller.dataset, {
      epoch: this.view.epoch,
      count: layout.count,
      first: start,
      shown: stop - start,
    });
    Object.assign(scroller, { ariaRowCount: layout.rows, ariaColCount: layout.columns, ariaBusy: isBusy });
    this.cellRow.ariaRowIndex = Math.floor(cursor / layout.columns) + 1;
    this.cell.ariaColIndex = (cursor % layout.columns) + 1;
    this.cell.ariaSelected = this.isSelected(cursor);
    if (this.tiles.get(cursor)) this.cell.textContent = this.describe(cursor);
  }

  /** @param {number} position */
  describe(position) {
    const tile = this.tiles.get(position);
    return tile ? [tile.texts.id, tile.texts.label, tile.sprite.error].filter(Boolean).join(" · ") : "";
  }

  /** @param {number} position */
  isSelected(position) {
    const row = this.tiles.get(position)?.row;
    return row !== undefined && Boolean(this.selection[row >> 3] & (1 << (row & 7)));
  }

  /** @param {"click" | "open" | "toggle" | "range" | "all"} how */
  pick(how) {
    if (!this.view.count) return;
    if (how !== "range") this.anchor = this.cursor;
    this.channel.send("pick", { epoch: this.view.epoch, position: this.cursor, anchor: this.anchor, how });
  }

  listenToPointer() {
    const { scroller } = this;
    const { canvas } = this.painter;
    const under = (/** @type {MouseEvent} */ event) =>
      this.layout.positionAt(event.offsetX, this.offset + event.offsetY);
    scroller.addEventListener("scroll", () => {
      if (scroller.scrollTop === this.ownScrollTop || !scroller.clientHeight) return;
      this.ownScrollTop = scroller.scrollTop;
      const isAtEnd = scroller.scrollTop >= scroller.scrollHeight - scroller.clientHeight - 1;
      this.offset = isAtEnd ? this.layout.maxOffset : scroller.scrollTop * this.layout.scrollScale;
      this.repaint();
    });
    scroller.addEventListener("wheel", (/** @type {WheelEvent} */ event) => {
      // With a scaled scrollbar, one notch of the wheel would fly past whole screens.
      if (this.layout.scrollScale === 1 || event.ctrlKey) return;
      event.preventDefault();
      this.scrollTo(this.offset + event.deltaY * (event.deltaMode ? 32 : 1));
    });
    canvas.addEventListener("pointermove", (event) => {
      const position = under(event);
      canvas.title = position === null ? "" : this.describe(position);
      canvas.style.cursor = position === null ? "" : "pointer";
    });
    canvas.addEventListener("click", (event) => {
      const position = under(event);
      // The first click of a double click opens the inspector, which moves the tiles.
      if (position === null || (event.detail > 1 && !event.shiftKey && !event.ctrlKey && !event.metaKey))
        return;
      this.cursor = position;
      this.showsCursor = false;
      this.pick(event.shiftKey ? "range" : event.ctrlKey || event.metaKey ? "toggle" : "click");
    });
  }

  listenToKeys() {
    /** @param {(layout: GridLayout) => number} distance @param {boolean} [turnsPage] */
    const moving = (distance, turnsPage) => (/** @type {KeyboardEvent} */ event) => {
      this.move(distance(this.layout), event.shiftKey, Boolean(turnsPage));
    };
    onKeys(this.scroller, {
      ArrowLeft: moving(() => -1),
      ArrowRight: moving(() => 1),
      ArrowUp: moving(({ columns }) => (this.cursor < columns ? 0 : -columns)),
      ArrowDown: moving(({ columns }) => columns),
      PageUp: moving(({ columns, pageRows }) => -columns * pageRows, true),
      PageDown: moving(({ columns, pageRows }) => columns * pageRows, true),
      Home: moving(({ count }) => -count),
      End: moving(({ count }) => count),
      Enter: ({ shiftKey, ctrlKey, metaKey }) => !(shiftKey || ctrlKey || metaKey) && this.pick("open"),
      " ": () => this.pick("toggle"),
      Escape: () => this.channel.send("escape"),
      a: (event) => (event.ctrlKey || event.metaKey) && this.pick("all"),
    });
  }

  /** @param {number} distance @param {boolean} selects @param {boolean} turnsPage */
  move(distance, selects, turnsPage) {
    const { layout } = this;
    const [start, stop] = layout.visible(this.offset);
    // After scrolling away from the cursor, the keys go on from what is in view.
    const from = this.cursor >= start && this.cursor < stop ? this.cursor : start;
    this.cursor = clamp(from + distance, 0, layout.count - 1);
    this.showsCursor = true;
    const turn = turnsPage ? layout.top(this.cursor) - layout.top(from) : 0;
    this.scrollTo(layout.revealing(this.cursor, this.offset + turn));
    if (selects) this.pick("range");
    else if (this.view.focus !== null) this.pick("open");
    else this.anchor = this.cursor;
  }
}
