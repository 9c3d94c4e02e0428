import { copyableCode } from "./clipboard.js";
import { dialog, h } from "./dom.js";
import { number, plural } from "./format.js";

/**
 * @typedef {object} About
 * @property {string} title
 * @property {string} description
 * @property {string} homepage
 * @property {string} citation
 * @property {string} licence
 * @property {Record<string, string>} facts
 * @property {string[]} notes
 * @property {{path: string, reason: string}[]} problems
 * @property {number} problemCount
 */

/** @param {About} about */
export function aboutDialog({
  title,
  description,
  homepage,
  citation,
  licence,
  facts,
  notes,
  problems,
  problemCount,
}) {
  const link =
    /^https?:/.test(homepage) && h("a", { href: homepage, target: "_blank", rel: "noreferrer" }, homepage);
  const rows = Object.entries({ ...facts, Licence: licence, Homepage: link }).filter(([, value]) => value);
  const unlisted = problemCount - problems.length;
  const body = h(
    ".about",
    {},
    description && h("p", {}, description),
    h("dl", {}, ...rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
    ...notes.map((note) => h("p.note", {}, note)),
    problemCount > 0 && h("h3", {}, plural(problemCount, "problem")),
    problemCount > 0 &&
      h("ul", {}, ...problems.map(({ path, reason }) => h("li", {}, h("code", {}, path), ` ${reason}`))),
    unlisted > 0 && h("p.muted", {}, `${number(unlisted)} more are in ds.problems.`),
    citation && h("h3", {}, "Citation"),
    citation && copyableCode(citation, "Copy the citation"),
  );
  return dialog(title, body);
}
