const WHOLE = new Intl.NumberFormat("en-US");

/** @param {number} value */
export function number(value) {
  return WHOLE.format(value);
}

/** @param {number} count @param {string} one @param {string} [many] */
export function plural(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

/** @param {number} bytes */
export function fileSize(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

const RANGE = /^(-?\d[\d.e+-]*?)?\.\.(-?\d[\d.e+-]*)?$/;

/** @param {string} value The empty value stands for a missing one. @param {string} column */
export function valueName(value, column) {
  if (value === "") return column === "label" ? "(unlabelled)" : "(none)";
  if (column === "lasso") return "on the map";
  const [, start, end] = (column !== "label" && RANGE.exec(value)) || [];
  if (start && end) return `${start} – ${end}`;
  return start ? `≥ ${start}` : end ? `< ${end}` : value;
}

/** @param {string} column */
export function columnName(column) {
  return column.replaceAll("_", " ");
}
