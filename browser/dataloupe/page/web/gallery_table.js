/** @import { Facet } from "./histograms.js" */

/**
 * @typedef {object} Query
 * @property {Map<string, string[]>} filters
 * @property {string} search
 * @property {string | null} sort
 * @property {number | null} shuffle
 */

/** @typedef {{names: string[] | null, values: any[]}} Column */
/** @typedef {Facet & {members: number[][]}} GalleryFacet Each list gives every row's category, or -1. */
/** @typedef {{key: string, passes: (row: number) => boolean}} Test */

/** Runs queries in the page, as `Index` does in Python. A test holds the two to the same answers. */
export class GalleryTable {
  /** @type {{key: string, rows: number[]}} */
  #order = { key: "", rows: [] };

  /** @param {Record<string, Column>} columns @param {GalleryFacet[]} facets */
  constructor(columns, facets) {
    this.columns = columns;
    this.facets = facets;
    this.length = columns.id.values.length;
  }

  /** @param {string} name @param {number} row @returns {string | null} */
  text(name, row) {
    const { names, values } = this.columns[name];
    return (names ? names[values[row]] : values[row])?.toString() ?? null;
  }

  /** Return a row's categories, by column.
   * @param {number} row */
  links(row) {
    const named = this.facets.filter(({ name }) => this.columns[name]?.names);
    const own = (/** @type {GalleryFacet} */ { categories, members }) =>
      members.map((each) => categories[each[row]]).filter(Boolean);
    return Object.fromEntries(named.map((facet) => [facet.name, own(facet)]));
  }

  /** @param {Query} query */
  select(query) {
    const tests = [...query.filters].flatMap(([name, values]) => this.#tests(name, values));
    if (query.search.trim()) tests.push(this.#search(query.search.trim().toLowerCase()));
    const passing = (/** @type {string | null} */ ignored) => {
      const some = tests.filter(({ key }) => key !== ignored);
      return this.#sorted(query).filter((row) => some.every(({ passes }) => passes(row)));
    };
    const rows = passing(null);
    // A bar counts under every filter but its own.
    const counts = this.facets.map((facet) => {
      const tally = facet.categories.map(() => 0);
      facet.members.forEach((members, place) => {
        const key = testKey(facet, place);
        for (const row of tests.some((test) => test.key === key) ? passing(key) : rows) {
          if (members[row] >= 0) tally[members[row]]++;
        }
      });
      return tally;
    });
    return { rows, counts, isFiltered: tests.length > 0 };
  }

  /** @param {string} name @param {string[]} values @returns {Test[]} */
  #tests(name, values) {
    const facet = this.facets.find((each) => each.name === name);
    if (!facet) {
      const { names, values: cells } = this.columns[name];
      const matchers = values.map((value) => (names ? () => true : inRange(value)));
      return [{ key: name, passes: (row) => matchers.some((matches) => matches(cells[row])) }];
    }
    const chosen = facet.categories.map((category) => values.includes(category));
    const { alphabet, members } = facet;
    if (!alphabet) return [{ key: name, passes: (row) => members.some((each) => chosen[each[row]]) }];
    return members.flatMap((each, place) => {
      const isChosen = chosen.slice(place * alphabet.length, (place + 1) * alphabet.length).includes(true);
      return isChosen ? [{ key: testKey(facet, place), passes: (row) => chosen[each[row]] }] : [];
    });
  }

  /** @param {string} text @returns {Test} */
  #search(text) {
    const searched = Object.entries(this.columns).flatMap(([name, { names, values }]) =>
      name !== "split" && (names || values.some((value) => typeof value === "string")) ? [name] : [],
    );
    const found = this.columns.id.values.map((_, row) =>
      searched.some((name) => this.text(name, row)?.toLowerCase().includes(text)),
    );
    return { key: "", passes: (row) => found[row] };
  }

  /** @param {Query} query */
  #sorted({ sort, shuffle }) {
    const key = JSON.stringify([sort, shuffle]);
    if (key === this.#order.key) return this.#order.rows;
    const rows = Array.from({ length: this.length }, (_, row) => row);
    let state = shuffle ?? 1; // of Park and Miller's generator, since Math.random takes no seed
    for (let last = shuffle === null ? 0 : rows.length - 1; last > 0; last--) {
      state = (state * 48271) % 2147483647;
      const other = state % (last + 1);
      [rows[last], rows[other]] = [rows[other], rows[last]];
    }
    if (sort !== null) {
      const { names, values } = this.columns[sort.replace(/^-/, "")];
      const sign = sort.startsWith("-") ? -1 : 1;
      const lacks = (/** @type {number} */ row) => Number(values[row] === (names ? -1 : null));
      const compare = (/** @type {any} */ a, /** @type {any} */ b) => Number(a > b) - Number(a < b);
      rows.sort((a, b) => lacks(a) - lacks(b) || sign * compare(values[a], values[b]));
    }
    this.#order = { key, rows };
    return rows;
  }
}

/** Each place in a text is a filter of its own.
 * @param {GalleryFacet} facet @param {number} place */
function testKey({ name, alphabet }, place) {
  return alphabet ? `${name} ${place}` : name;
}

/** @param {string} value A number, or a range such as 0.2..0.4. */
function inRange(value) {
  const [start, end] = value.split("..");
  return (/** @type {number | null} */ cell) =>
    end === undefined
      ? cell === Number(start)
      : cell !== null && cell >= Number(start || -Infinity) && cell < Number(end || Infinity);
}
