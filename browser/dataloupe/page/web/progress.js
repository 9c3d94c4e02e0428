import { h } from "./dom.js";
import { fileSize, number } from "./format.js";

/**
 * @typedef {object} Job
 * @property {boolean} isRunning
 * @property {{task: string, done: number, total: number, unit: string} | null} progress
 * @property {string | null} error
 */

export const POLL_MS = 200;

/** @param {Job} job @param {string} fallback What is going on until the job says more. */
export function progressBar({ progress, error }, fallback) {
  if (error) return h("p.failure", { role: "alert" }, error);
  const task = progress?.task ?? fallback;
  const amount = progress?.unit === "B" ? fileSize : number;
  const known = progress?.total ? progress : null;
  return h(
    ".progress",
    {},
    h("span", {}, `${task}…`),
    h("span.muted", {}, known && `${amount(known.done)} of ${amount(known.total)}`),
    h("progress", { "aria-label": task, max: known?.total, value: known?.done }),
  );
}
