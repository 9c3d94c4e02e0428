/** @import { GalleryTable, Query } from "./gallery_table.js" */

/**
 * @typedef {object} Settings
 * @property {Query} query
 * @property {number | null} focus
 * @property {Set<number>} selection
 * @property {string} tab
 * @property {number} tilePx
 * @property {string} captions
 */

/** What the visitor of a gallery is looking at: the page's counterpart of `BrowserState`. */
export class GalleryState extends EventTarget {
  epoch = 1;

  /** @param {GalleryTable} table @param {number} tilePx */
  constructor(table, tilePx) {
    super();
    const { names, values } = table.columns.label;
    const hasLabels = values.some((value) => value !== (names ? -1 : null));
    this.table = table;
    /** @type {Settings} */
    this.now = {
      query: { filters: new Map(), search: "", sort: null, shuffle: null },
      focus: null,
      selection: new Set(),
      tab: "samples",
      tilePx,
      captions: hasLabels ? "label" : "id",
    };
    this.result = table.select(this.now.query);
  }

  /** The place of the sample in focus among those that match. */
  get position() {
    const position = this.result.rows.indexOf(this.now.focus ?? -1);
    return position < 0 ? null : position;
  }

  /** @param {Partial<Settings>} changes */
  update(changes) {
    Object.assign(this.now, changes);
    if (changes.query) {
      this.result = this.table.select(changes.query);
      this.epoch++;
    }
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Partial<Query>} changes */
  requery(changes) {
    this.update({ query: { ...this.now.query, ...changes }, tab: "samples" });
  }

  /** @param {string} name @param {string[]} values None drops the filter. */
  where(name, values) {
    const filters = new Map(this.now.query.filters).set(name, values);
    if (!values.length) filters.delete(name);
    this.requery({ filters });
  }

  /** @param {string} name */
  chosen(name) {
    return this.now.query.filters.get(name) ?? [];
  }

  /** @param {number} focus */
  stepTo(focus) {
    const { selection } = this.now;
    const follows = selection.size === 1 && selection.has(this.now.focus ?? -1);
    this.update({ focus, selection: follows ? new Set([focus]) : selection });
  }

  unfilter() {
    this.requery({ filters: new Map(), search: "" });
  }
}
