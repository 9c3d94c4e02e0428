import { fill, h, throttled } from "./dom.js";
import { POLL_MS, progressBar } from "./progress.js";
import { receiveSamples, sampleTile } from "./strips.js";

/** @import { Channel } from "./channel.js" */

/** The inspector's twins, duplicates and similar samples.
 * @param {Channel} channel @param {() => number | null} openRow */
export function relatedSamples(channel, openRow) {
  const [evidence, element] = [h(".related.evidence"), h(".related")];
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  const sort = () =>
    h(
      "button.link",
      { title: "Sort the grid by likeness", onclick: () => channel.send("like") },
      "Find similar",
    );
  const offer = h("button.link", { onclick: () => channel.send("compare") }, "Show similar samples");

  channel.on("comparing", ({ job }) => {
    const status = job.isRunning || job.error ? progressBar(job, "Comparing images") : offer;
    fill(element, h("h3", {}, "Similar", sort()), status);
    if (job.isRunning) poll();
  });
  channel.on("related", async (message, blob) => {
    const samples = await receiveSamples(message.samples, blob);
    if (message.row !== openRow()) return;
    const tile = (/** @type {number} */ row) => {
      const sample = samples.get(row);
      return sample && sampleTile(sample, [sample.label], { onclick: () => channel.send("open", { row }) });
    };
    /** @type {[string, number[]][]} */
    const sections = message.sections;
    const section = (/** @type {[string, number[]]} */ [title, rows]) => [
      h("h3", {}, title, title === "Similar" && sort()),
      h(".row", { role: "group", "aria-label": title }, ...rows.map(tile)),
    ];
    fill(evidence, ...sections.filter(([title]) => title !== "Similar").flatMap(section));
    fill(element, ...sections.filter(([title]) => title === "Similar").flatMap(section));
    mark(false);
  });
  const mark = (/** @type {boolean} */ isOutdated) => {
    for (const each of [evidence, element]) each.classList.toggle("outdated", isOutdated);
  };
  return { evidence, similar: element, outdate: () => mark(true) };
}
