import { fill, h, throttled } from "./dom.js";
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

/** A tab's long work, with a way to cancel it and to start it again.
 * @param {import("./channel.js").Channel} channel @param {string} name What the work is called. */
export function workPanel(channel, name) {
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  let isStopped = false;
  const status = h(".work-status");
  const button = h("button.outlined", { onclick: () => channel.send(isStopped ? "start" : "cancel") });
  const element = h(".work", {}, status, button);
  channel.on("working", (/** @type {{job: Job, isCancelled: boolean}} */ { job, isCancelled }) => {
    isStopped = isCancelled;
    Object.assign(button, { textContent: isStopped ? "Resume" : "Cancel", hidden: Boolean(job.error) });
    fill(
      status,
      isStopped
        ? `The ${name} is stopped. What it has measured is kept.`
        : progressBar(job, `Preparing the ${name}`),
    );
    if (!isStopped && !job.error) poll();
  });
  return element;
}
