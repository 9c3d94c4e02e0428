import { clamp, fill, h, onKeys, onResize, watchTheme } from "./dom.js";
import { plural } from "./format.js";
import { GridPainter } from "./grid_painter.js";
import { GridScroll } from "./grid_scroll.js";
import { TileStore } from "./grid_tiles.js";

/** @import { Channel } from "./channel.js" */
/** @import { GridLayout, View } from "./grid_layout.js" */

/** @type {View} */
const NO_VIEW = {
  epoch: 0,
  queryKey: "",
  count: 0,
  isFiltered: false,
  isWaiting: true,
  aspect: 1,
  tilePx: 56,
  captions: null,
  focus: null,
};

const GRID_ATTRIBUTES = {
  role: "grid",
  tabindex: 0,
  "aria-label": "Samples",
  "aria-busy": "true",
  "aria-multiselectable": "true",
  "aria-activedescendant": "cursor",
};

/** @param {HTMLElement} root @param {Channel} channel */
export function mountGrid(root, channel) {
  new Grid(root, channel);
}

class Grid {
  view = NO_VIEW;
  /** The position that the keyboard is on. */
  cursor = 0;
  showsCursor = false;
  /** Where the selected range starts, and where it last ended. */
  range = [0, 0];
  /** @type {number[]} Positions sent to be opened. Their late echoes must not pull the cursor back. */
  opening = [];
  /** One bit for each row of the dataset. */
  selection = new Uint8Array();
  isPaintDue = false;
  /** The size that the layout was made for, which is none while the grid is hidden. */
  arrangedFor = "";

  /** @param {HTMLElement} root @param {Channel} channel */
  constructor(root, channel) {
    this.channel = channel;
    this.painter = new GridPainter(h("canvas"));
    this.tiles = new TileStore(channel, () => this.repaint());
    // A canvas says nothing to a screen reader, so one real cell follows the cursor.
    this.cell = h("", { role: "gridcell", id: "cursor" });
    this.cellRow = h(".visually-hidden", { role: "row" }, this.cell);
    const spacer = h(".spacer", { "aria-hidden": "true" }, this.painter.canvas);
    this.scroller = h(".scroller", GRID_ATTRIBUTES, spacer, this.cellRow);
    this.scroll = new GridScroll(this.scroller, this.view, () => this.repaint());
    this.empty = h(".empty", { hidden: true });
    const waiting = "Waiting for Python. If it has stopped or restarted, run the cell or command again.";
    this.stalled = h("p.stalled", { role: "status", hidden: true }, waiting);
    fill(root, this.scroller, this.empty, this.stalled);

    channel.on("view", (view) => this.show(view));
    channel.on("selection", (_, bits) => {
      this.selection = bits;
      this.repaint();
    });
    onResize(this.scroller, channel.signal, () => this.size !== this.arrangedFor && this.arrange());
    watchTheme(root, () => this.arrange());
    root.addEventListener("take-focus", () => this.scroller.focus({ preventScroll: true }));
    addEventListener("pagehide", () => this.scroll.remember(), { signal: channel.signal });
    this.listenToPointer();
    this.listenToKeys();
  }

  get size() {
    return `${this.scroller.clientWidth}×${this.scroller.clientHeight}`;
  }

  /** @param {View} view */
  show(view) {
    const [before, { focus }] = [this.view, view];
    this.view = view;
    const isNew = view.epoch !== before.epoch;
    if (isNew) {
      this.tiles.reset(view.epoch);
      this.scroll.switchQuery(before.queryKey, view.queryKey);
      Object.assign(this, { cursor: 0, range: [0, 0], opening: [], showsCursor: false });
      this.showEmptiness();
      if (!before.epoch) this.scroll.recall(view.count);
    }
    const isEcho = this.opening.splice(0, this.opening.indexOf(focus ?? -1) + 1).length > 0;
    const follows = focus !== null && !isEcho && (isNew || focus !== before.focus);
    if (follows) Object.assign(this, { cursor: focus, range: [focus, focus] });
    // By then the other parts have had their messages, and the grid has its final size.
    queueMicrotask(() => {
      this.arrange();
      if (follows) this.scroll.reveal(this.cursor);
    });
    this.repaint();
  }

  showEmptiness() {
    const { count, hidden, isFiltered, isWaiting } = this.view;
    const clear = h("button.outlined", { onclick: () => this.channel.send("unfilter") }, "Clear filters");
    const none = isFiltered ? "No samples match." : "This dataset has no samples.";
    const text = hidden ? `Only ${plural(hidden, "excluded sample")} would match.` : none;
    this.empty.hidden = count > 0 || isWaiting;
    fill(this.empty, h("p", {}, text), isFiltered && clear);
  }

  arrange() {
    this.arrangedFor = this.size;
    this.scroll.arrange(this.view);
    this.painter.prepare(this.scroll.layout);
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
    const { count, captions, focus, isWaiting } = this.view;
    const { layout, offset } = this.scroll;
    const [start, stop] = this.scroll.visible;
    const sizePx = Math.max(layout.tileWidth, layout.tileHeight) * devicePixelRatio;
    const isComplete = this.tiles.require({
      start,
      stop,
      count,
      screenful: layout.screenful,
      sizePx,
      captions,
    });
    this.stalled.hidden = isComplete || !this.tiles.unanswered;
    this.painter.clear();
    for (let position = start; position < stop; position++) {
      this.painter.tile(this.tiles.get(position), layout.left(position), layout.top(position) - offset, {
        caption: captions,
        isSelected: this.isSelected(position),
        isCursor: position === focus || (this.showsCursor && position === this.cursor),
      });
    }
    Object.assign(this.scroller.dataset, {
      epoch: this.view.epoch,
      count,
      first: start,
      shown: stop - start,
    });
    this.announce(layout, !isComplete || isWaiting || !layout.height);
  }

  /** @param {GridLayout} layout @param {boolean} isBusy */
  announce({ rows, columns }, isBusy) {
    const { cursor } = this;
    Object.assign(this.scroller, { ariaRowCount: rows, ariaColCount: columns, ariaBusy: isBusy });
    this.cellRow.ariaRowIndex = Math.floor(cursor / columns) + 1;
    this.cell.ariaColIndex = (cursor % columns) + 1;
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
    const { cursor: position, range, view } = this;
    if (!view.count) return;
    this.channel.send("pick", { epoch: view.epoch, position, range, how });
    this.range = [how === "range" ? range[0] : position, position];
    const opens = how === "click" || how === "open";
    if (opens && position !== (this.opening.at(-1) ?? view.focus)) this.opening.push(position);
  }

  listenToPointer() {
    const { canvas } = this.painter;
    const under = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
      this.scroll.layout.positionAt(offsetX, this.scroll.offset + offsetY);
    canvas.addEventListener("pointermove", (event) => {
      const position = under(event);
      canvas.title = position === null ? "" : this.describe(position);
      canvas.style.cursor = position === null ? "" : "pointer";
    });
    canvas.addEventListener("click", (event) => {
      const position = under(event);
      const how = event.shiftKey ? "range" : event.ctrlKey || event.metaKey ? "toggle" : "click";
      // The first click of a double click opens the inspector, which moves the tiles.
      if (position === null || (how === "click" && event.detail > 1)) return;
      Object.assign(this, { cursor: position, showsCursor: false });
      this.scroll.hold(position);
      this.pick(how);
    });
  }

  listenToKeys() {
    /** @param {(layout: GridLayout) => number} distance @param {boolean} [turnsPage] */
    const moving = (distance, turnsPage) => (/** @type {KeyboardEvent} */ event) => {
      this.move(distance(this.scroll.layout), event.shiftKey, Boolean(turnsPage));
    };
    onKeys(this.scroller, {
      ArrowLeft: moving(() => -1),
      ArrowRight: moving(() => 1),
      ArrowUp: moving(({ columns }) => (this.cursor < columns && !this.scroll.offset ? 0 : -columns)),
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
    const { layout, visible } = this.scroll;
    // After scrolling away from the cursor, the keys go on from what is in view.
    const from = this.cursor >= visible[0] && this.cursor < visible[1] ? this.cursor : visible[0];
    if (from !== this.cursor) this.range = [from, from];
    this.cursor = clamp(from + distance, 0, layout.count - 1);
    this.showsCursor = true;
    this.scroll.reveal(this.cursor, turnsPage ? layout.top(this.cursor) - layout.top(from) : 0);
    if (selects) this.pick("range");
    else if (this.view.focus !== null) this.pick("open");
    else this.range = [this.cursor, this.cursor];
  }
}
