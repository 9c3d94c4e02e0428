import { copyableCode } from "./clipboard.js";
import { dialog, h } from "./dom.js";

/**
 * @typedef {object} About
 * @property {string} title
 * @property {string} description
 * @property {string} homepage
 * @property {string} citation
 * @property {string} licence
 * @property {Record<string, string>} facts
 */

/** @param {About} about @param {HTMLElement} account */
export function aboutDialog({ title, description, homepage, citation, licence, facts }, account) {
  const link =
    /^https?:/.test(homepage) && h("a", { href: homepage, target: "_blank", rel: "noreferrer" }, homepage);
  const rows = Object.entries({ ...facts, Licence: licence, Homepage: link }).filter(([, value]) => value);
  const body = h(
    ".about",
    {},
    description && h("p", {}, description),
    h("dl", {}, ...rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
    account,
    citation && h("h3", {}, "Citation"),
    citation && copyableCode(citation, "Copy the citation"),
  );
  return dialog(title, body);
}
