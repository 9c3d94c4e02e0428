import { dialog, fill, h, icon, throttled } from "./dom.js";
import { receiveFiles } from "./files.js";
import { number } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";
/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountExporter(root, channel) {
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  const [scopes, kinds, status] = [h("fieldset"), h("fieldset"), h(".status")];
  const submit = h("button.primary", {}, "Save");
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    channel.send("export", Object.fromEntries(new FormData(form)));
  };
  const form = h("form", { onsubmit }, scopes, kinds, h("footer", {}, status, submit));
  const chooser = dialog("Export", form);
  const onclick = () => channel.send("choose");
  const button = h(
    "button.open",
    { title: "Export", "aria-haspopup": "dialog", onclick },
    icon("download"),
    "Export",
  );
  fill(root, button, chooser);

  channel.on("choices", ({ matching, selected, total, isFiltered, formats }) => {
    // One click on a tile selects it, which rarely means that it alone should be exported.
    const prefersSelection = selected > (matching ? 1 : 0);
    const all = `${isFiltered ? "Those that match the filters" : "All"} (${number(matching)})`;
    fill(
      scopes,
      h("legend", {}, "Samples"),
      choice("scope", "filtered", all, "", matching > 0 && !prefersSelection, !matching),
      isFiltered && choice("scope", "all", `All (${number(total)})`, "", !matching && !selected, false),
      choice("scope", "selected", `The selection (${number(selected)})`, "", prefersSelection, !selected),
    );
    if (!kinds.children.length) {
      /** @type {[string, string, string][]} */
      const rows = formats;
      fill(kinds, h("legend", {}, "As"), ...rows.map((row, i) => choice("kind", ...row, i === 0, false)));
    }
    submit.disabled = !total && !matching && !selected;
    fill(status);
    chooser.showModal();
  });
  channel.on("working", ({ job }) => {
    submit.disabled = !job.error;
    fill(status, progressBar(job, "Exporting"));
    if (job.isRunning) poll();
  });
  receiveFiles(channel, () => chooser.close());
}

/**
 * @param {string} name @param {string} value @param {string} title @param {string} detail
 * @param {boolean} checked @param {boolean} disabled
 */
function choice(name, value, title, detail, checked, disabled) {
  const input = h("input", { type: "radio", name, value, checked, disabled });
  return h("label", {}, input, h("span", {}, title), detail && h("span.muted", {}, detail));
}
