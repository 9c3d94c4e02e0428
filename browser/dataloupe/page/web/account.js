import { fill, h, throttled } from "./dom.js";
import { number, plural } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";

/** @import { Channel } from "./channel.js" */
/** @import { Job } from "./progress.js" */

/** @typedef {{reason: string, count: number, paths: string[]}} Group */

/**
 * @typedef {object} Account
 * @property {string} layout
 * @property {string} files
 * @property {string[]} notes
 * @property {number} problemCount
 * @property {Group[]} problems
 * @property {Group[]} ignored
 * @property {Group[]} unlisted
 * @property {number} unchecked
 * @property {Job} job The check of the images that have not been decoded.
 */

/** What became of the source's files, kept current while they are being checked.
 * @param {Channel} channel */
export function accountSection(channel) {
  const element = h(".account");
  const poll = throttled(2 * POLL_MS, () => element.isConnected && channel.send("account"));
  channel.on("account", (/** @type {Account} */ account) => {
    const { layout, files, notes, problemCount, problems, ignored, unlisted, job } = account;
    const rows = Object.entries({ Layout: layout, Files: files }).filter(([, value]) => value);
    const unshown = problems.reduce((left, { count }) => left - count, problemCount);
    fill(
      element,
      rows.length > 0 &&
        h("dl", {}, ...rows.flatMap(([name, text]) => [h("dt", {}, name), h("dd", {}, text)])),
      checkStatus(account, () => channel.send("check")),
      ...notes.map((note) => h("p.note", {}, note)),
      ...groupList(plural(problemCount, "problem"), problems),
      unshown > 0 && h("p.muted", {}, moreElsewhere(unshown)),
      ...groupList("Ignored", ignored),
      ...groupList("Not in a manifest", unlisted),
    );
    if (job.isRunning) poll();
  });
  return element;
}

/** @param {Account} account @param {() => void} check */
function checkStatus({ unchecked, job }, check) {
  if (job.isRunning || job.error) return progressBar(job, "Checking images");
  const text = `${plural(unchecked, "image is", "images are")} still unchecked, and could be unreadable. `;
  return unchecked > 0 && h("p.muted", {}, text, h("button.link", { onclick: check }, "Check now"));
}

/** @param {string} title @param {Group[]} groups */
function groupList(title, groups) {
  return groups.length ? [h("h3", {}, title), h("ul", {}, ...groups.map(groupItem))] : [];
}

/** @param {Group} group */
function groupItem({ reason, count, paths }) {
  if (count === 1) return h("li", {}, h("code", {}, paths[0]), ` ${reason}`);
  const more = count > paths.length && h("li", {}, moreElsewhere(count - paths.length));
  const list = h("ul", {}, ...paths.map((path) => h("li", {}, h("code", {}, path))), more);
  const summary = h("summary", {}, h("strong", {}, plural(count, "file")), ` ${reason}`);
  return h("li", {}, h("details", {}, summary, list));
}

/** @param {number} count */
function moreElsewhere(count) {
  return `${number(count)} more are listed by dataloupe info --json.`;
}
