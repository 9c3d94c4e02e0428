import { fromBase64 } from "./gallery_data.js";
import { examine } from "./gallery_sample.js";

/** @import { PictureBlocks } from "./gallery_data.js" */
/** @import { GalleryState } from "./gallery_state.js" */

/**
 * What stands in for a part's Python class: a handler for each message that the part sends, and
 * `refresh`, which runs when it is ready and whenever the state changes.
 * @typedef {(gallery: Gallery, send: Send) => Record<string, (message: any) => unknown>} Answers
 */

/** @typedef {{content: any, state: GalleryState, pictures: PictureBlocks}} Gallery */
/** @typedef {(type: string, fields?: object, blob?: Uint8Array<ArrayBuffer>) => void} Send */

const TILES_AT_ONCE = 512;

/** @type {Answers} */
const answerShell = ({ content, state }, send) => ({
  refresh() {
    const { tab, query, focus } = state.now;
    const heading = {
      hasFacets: state.table.facets.length > 0,
      title: content.about.title,
      subtitle: content.subtitle,
      problems: 0,
      notes: 0,
      ignored: 0,
    };
    send("shell", {
      ...heading,
      ownsPage: true,
      tab,
      tabs: ["samples", "splits"],
      search: query.search,
      isInspecting: focus !== null,
    });
  },
  close: () => state.update({ focus: null }),
  tab: ({ tab }) => state.update({ tab }),
  search: ({ text }) => state.requery({ search: text }),
  about: () => send("about", content.about),
});

/** @type {Answers} */
const answerHistograms = ({ state }, send) => ({
  ready: () => send("facets", { facets: state.table.facets }),
  refresh() {
    const chosen = state.table.facets.map(({ name }) => state.chosen(name));
    send("counts", { counts: state.result.counts, chosen });
  },
  toggle({ name, value, keepOthers }) {
    const current = state.chosen(name);
    const others = current.filter((each) => each !== value);
    const removes = current.includes(value) && (keepOthers || !others.length);
    state.where(name, removes ? others : [...(keepOthers ? others : []), value]);
  },
  clear: ({ name }) => state.where(name, []),
});

/** @type {Answers} */
const answerToolbar = ({ content, state }, send) => ({
  refresh() {
    const { query, selection, tilePx, captions } = state.now;
    send("toolbar", {
      ...query,
      filters: [...query.filters],
      sortable: [...new Set([...content.fields, ...Object.keys(content.columns)])],
      count: state.result.rows.length,
      total: state.table.length,
      selected: selection.size,
      canCopy: true,
      tilePx,
      tileBoundsPx: content.tileBoundsPx,
      captions,
      captionChoices: [...content.fields, "none"],
    });
  },
  remove: ({ name, value }) =>
    state.where(
      name,
      state.chosen(name).filter((each) => each !== value),
    ),
  unsearch: () => state.requery({ search: "" }),
  unfilter: () => state.unfilter(),
  sort: ({ sort }) => state.requery({ sort }),
  shuffle: ({ isOn }) => state.requery({ shuffle: isOn ? state.epoch : null }),
  resize: ({ tilePx }) => state.update({ tilePx }),
  captions: ({ column }) => state.update({ captions: column }),
  select: ({ isAll }) => state.update({ selection: new Set(isAll ? state.result.rows : []) }),
  copy() {
    const rows = [...state.now.selection].sort((a, b) => a - b);
    send("clipboard", { text: rows.map((row) => state.table.text("id", row)).join("\n") });
  },
});

/** @type {Answers} */
const answerGrid = ({ content, state, pictures }, send) => ({
  refresh() {
    const { epoch, position, result, now } = state;
    const captions = now.captions === "none" ? null : now.captions;
    const queryKey = JSON.stringify([[...now.query.filters], now.query]);
    const look = { queryKey, aspect: content.aspect, tilePx: now.tilePx, captions };
    send("view", {
      epoch,
      count: result.rows.length,
      isFiltered: result.isFiltered,
      focus: position,
      ...look,
    });
    const bits = new Uint8Array(Math.ceil(state.table.length / 8));
    for (const row of now.selection) bits[row >> 3] |= 1 << (row & 7);
    send("selection", {}, bits);
  },
  async want({ epoch, seq, positions: all }) {
    /** @type {number[]} */
    const positions = epoch === state.epoch ? all.slice(0, TILES_AT_ONCE) : [];
    const rows = positions.map((position) => state.result.rows[position]);
    const found = await Promise.all(rows.map((row) => pictures.get(row)));
    const blob = new Uint8Array(found.reduce((sum, { data }) => sum + data.length, 0));
    let offset = 0;
    for (const { data } of found) {
      blob.set(data, offset);
      offset += data.length;
    }
    const column = (/** @type {string} */ name) => [
      name,
      rows.map((row) => state.table.text(name, row) ?? ""),
    ];
    const [headers, texts] = [
      found.map(({ header }) => header),
      Object.fromEntries(content.fields.map(column)),
    ];
    send("tiles", { epoch, seq, positions, rows, headers, texts, sizePx: Infinity }, blob);
  },
  pick({ position, range: [start, end], how }) {
    const { rows } = state.result;
    const row = rows[position];
    if (how === "open") return state.stepTo(row);
    if (how === "click") return state.update({ focus: row, selection: new Set([row]) });
    const selection = new Set(how === "all" ? rows : state.now.selection);
    const upTo = (/** @type {number} */ other) =>
      rows.slice(Math.min(start, other), Math.max(start, other) + 1);
    if (how === "toggle" && !selection.delete(row)) selection.add(row);
    if (how === "range") {
      for (const each of upTo(end)) selection.delete(each);
      for (const each of upTo(position)) selection.add(each);
    }
    state.update({ selection });
  },
  escape: () => state.update(state.now.focus === null ? { selection: new Set() } : { focus: null }),
  unfilter: () => state.unfilter(),
});

/** @type {Answers} */
const answerInspector = ({ content, state, pictures }, send) => {
  /** @type {{row: number, isStored: boolean, sample: Awaited<ReturnType<typeof examine>>} | null} */
  let open = null;
  const text = (/** @type {string} */ name, /** @type {number} */ row) => state.table.text(name, row) ?? "";
  return {
    async refresh() {
      const row = state.now.focus;
      if (row === null) open = null;
      if (row === null) return send("sample", { row });
      /** @type {string[]} */
      const names = content.fields;
      send("sample", {
        row,
        fields: Object.fromEntries(names.map((name) => [name, state.table.text(name, row)])),
        links: state.table.links(row),
        position: state.position,
        count: state.result.rows.length,
        code: `${content.loading}.image(${JSON.stringify(text("id", row))})`,
      });
      if (open?.row === row) return;
      const picture = await pictures.get(row);
      const [width, height, , , isExact, reason] = picture.header;
      if (reason) return send("failed", { row, reason });
      const sample = await examine(picture);
      if (row !== state.now.focus) return;
      open = { row, sample, isStored: isExact && !content.isRescaled };
      const original = `${content.sizes[0][row]}×${content.sizes[1][row]}`;
      const description = open.isStored ? original : `a ${width}×${height} copy of ${original}`;
      const { histograms } = sample;
      send("image", { row, header: picture.header, width, height, description, histograms }, picture.data);
    },
    point({ row, x, y }) {
      if (!open || open.row !== row) return;
      const values = open.sample.valuesAt(x, y);
      send("values", { row, x, y, values: open.isStored ? values : ["about", ...values] });
    },
    step({ by }) {
      const focus = state.result.rows[state.position === null ? 0 : state.position + by];
      if (focus !== undefined) state.stepTo(focus);
    },
    close: () => state.update({ focus: null }),
    filter: ({ name, value }) => state.where(name, [value]),
    async download() {
      if (!open) return;
      const stem = text("id", open.row).replace(/^.*\/|\.\w+$/g, "");
      const [extension, data] = await open.sample.asFile();
      send("file", { name: `${stem}.${extension}`, offset: 0, size: data.length }, data);
    },
  };
};

/** @type {Answers} */
const answerSplits = ({ content, state }, send) => {
  let isDrawn = false;
  return {
    refresh() {
      if (isDrawn || state.now.tab !== "splits") return;
      isDrawn = true;
      send("labels", { ...content.labels, scope: content.scope });
      send("pixels", content.pixels, fromBase64(content.means));
      send("charts", { charts: { ...content.labelCharts.charts, ...content.pixelCharts.charts } });
    },
    show({ filters }) {
      const lists = Object.entries(filters).map(([name, value]) => /** @type {const} */ ([name, [value]]));
      state.requery({ filters: new Map(/** @type {any} */ (lists)), search: "", sort: null, shuffle: null });
    },
  };
};

export const ANSWERS = {
  shell: answerShell,
  histograms: answerHistograms,
  toolbar: answerToolbar,
  grid: answerGrid,
  inspector: answerInspector,
  splits: answerSplits,
};
