import { fill, h, watchTheme } from "./dom.js";

/** @import { Channel } from "./channel.js" */

const NEAR_PX = 12;

/** Embeds the Bokeh plots that HoloViews made, in the page's theme, and reports clicks on marks. */
export class Charts {
  /** @type {Map<HTMLElement, any>} */
  #views = new Map();
  #ink = h(".chart-ink");
  #channel;
  #onPick;

  /** @param {HTMLElement} root @param {Channel} channel @param {(filters: object) => void} onPick */
  constructor(root, channel, onPick) {
    this.#channel = channel;
    this.#onPick = onPick;
    root.append(this.#ink);
    watchTheme(root, () => {
      for (const view of this.#views.values()) this.#colour(view.model);
    });
    channel.signal.addEventListener("abort", () => {
      for (const slot of [...this.#views.keys()]) this.#remove(slot);
    });
  }

  /** @param {HTMLElement} slot @param {object} item */
  async show(slot, item) {
    const Bokeh = await this.#channel.bokeh();
    await this.#remove(slot);
    const target = h("", { style: "visibility: hidden" });
    fill(slot, target);
    const [view] = (await Bokeh.embed.embed_item(item, target)).roots;
    this.#views.set(slot, view);
    this.#colour(view.model);
    target.style.visibility = "";
    view.model.on_event("tap", (/** @type {{sx: number, sy: number}} */ { sx, sy }) => {
      const filters = filtersAt(view, sx, sy);
      if (filters) this.#onPick(JSON.parse(filters));
    });
  }

  /** @param {HTMLElement} slot */
  async #remove(slot) {
    const document = this.#views.get(slot)?.model.document;
    if (!this.#views.delete(slot)) return;
    document.clear();
    const { documents } = await this.#channel.bokeh();
    documents.splice(documents.indexOf(document), 1);
  }

  /** A plot draws on a canvas, which style sheets cannot reach.
   * @param {any} plot */
  #colour(plot) {
    const { color, caretColor, fontFamily } = getComputedStyle(this.#ink);
    for (const grid of plot.center) grid.grid_line_color = caretColor;
    for (const axis of [...plot.left, ...plot.below]) {
      axis.setv({ axis_line_color: null, major_tick_line_color: null, minor_tick_line_color: null });
      for (const text of ["axis_label_text", "major_label_text"]) {
        axis.setv({
          [`${text}_color`]: color,
          [`${text}_font`]: fontFamily,
          [`${text}_font_size`]: "11px",
          [`${text}_font_style`]: "normal",
        });
      }
    }
  }
}

/**
 * Find the mark at a point. Bars match by x alone, so the shortest is as easy to hit as the tallest.
 * @param {any} view @param {number} x @param {number} y
 * @returns {string | undefined}
 */
function filtersAt(view, x, y) {
  const { x_scale, y_scale } = view.frame;
  const column = (/** @type {string} */ name) => view.model.renderers[0].data_source.get_column(name);
  /** @type {string[]} */
  const filters = Array.from(column("filters") ?? []);
  if (!column("diameter")) {
    const at = x_scale.invert(x);
    return filters.find(
      (_, i) => column("samples")[i] > 0 && column("left")[i] <= at && at <= column("right")[i],
    );
  }
  const distances = filters.map((_, i) =>
    Math.hypot(x_scale.compute(column("width")[i]) - x, y_scale.compute(column("height")[i]) - y),
  );
  const nearest = Math.min(...distances);
  return nearest <= NEAR_PX ? filters[distances.indexOf(nearest)] : undefined;
}
