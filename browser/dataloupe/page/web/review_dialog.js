import { dialog, fill, h, iconButton } from "./dom.js";
import { asBase64 } from "./files.js";
import { plural } from "./format.js";

/** @import { Channel } from "./channel.js" */
/** @import { Content } from "./dom.js" */

const PIECE_BYTES = 3 * 2 ** 18;
const MOST_UPLOAD_BYTES = 2 ** 29;

/** What concerns the whole dataset: remedies, saved views, and files in and out.
 * @param {Channel} channel */
export function reviewDialog(channel) {
  const [summary, remedies, views, outcome] = [h("p"), h(".lines.writes"), h(".lines"), h(".outcome")];
  const name = h("input", {
    placeholder: "Name",
    "aria-label": "Name of the view",
    required: true,
    maxlength: 200,
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    channel.send("keep", { name: name.value, isKept: true });
    name.value = "";
  };
  const split = h("select", { "aria-label": "Split that the rows are for" });
  const classes = h("input", {
    placeholder: "The model's classes in order, with commas",
    "aria-label": "The model's classes",
  });
  const upload = uploader(channel);
  const body = h(
    ".overview",
    {},
    summary,
    h(
      ".line",
      {},
      h("button.outlined", { onclick: () => channel.send("export") }, "Export decisions"),
      ...upload("Import decisions", "import", () => ({})),
    ),
    h("h3.writes", {}, "From the audit"),
    remedies,
    h("h3", {}, "Saved views"),
    views,
    h("form.line.writes", { onsubmit }, name, h("button.outlined", {}, "Save this view")),
    h("h3.writes", {}, "Predictions or other columns"),
    h(
      "p.muted.writes",
      {},
      "A CSV, JSON Lines, xlsx, Parquet or NPY file. Rows join by id or path, or else by position.",
    ),
    h(
      ".line.writes",
      {},
      split,
      classes,
      ...upload("Attach a file", "attach", () => ({ split: split.value, classes: classes.value })),
    ),
    outcome,
  );
  const element = dialog("Review", body);
  element.addEventListener("close", () => channel.send("close"));

  channel.on("overview", (overview) => {
    summary.textContent = `So far: ${overview.summary}.`;
    fill(remedies, ...remedyLines(overview.remedies, channel));
    fill(views, ...overview.views.map((/** @type {string} */ view) => viewLine(view, channel)));
    if (split.length) return;
    fill(
      split,
      h("option", { value: "" }, "Any split"),
      ...overview.splits.map((/** @type {string} */ each) => h("option", { value: each }, each)),
    );
  });
  return {
    element,
    /** @param {{isOpen: boolean, isReadOnly: boolean}} state @param {Content} message */
    update({ isOpen, isReadOnly }, message) {
      body.classList.toggle("read-only", isReadOnly);
      if (isOpen && !element.open) element.showModal();
      if (!isOpen) element.close();
      fill(outcome, isOpen && (message || (isReadOnly && "This page is read-only.")));
    },
  };
}

/** @param {Record<string, number> | null} counts @param {Channel} channel */
function remedyLines(counts, channel) {
  if (!counts)
    return [
      h(".line", {}, h("button.link", { onclick: () => channel.send("audit") }, "Run the audit first")),
    ];
  /** @param {string} name @param {string} title @param {string} detail */
  const line = (name, title, detail) =>
    h(
      ".line",
      {},
      h("span.grow", {}, title, h("br"), h("span.muted", {}, detail)),
      h(
        "button.outlined",
        {
          disabled: !counts[name],
          "aria-description": title,
          onclick: () => channel.send("remedy", { name }),
        },
        `Exclude ${plural(counts[name], "sample")}`,
      ),
    );
  return [
    line(
      "duplicates",
      "Keep one of each duplicate group",
      "The largest in the earliest split stays. Groups whose labels disagree are left to you.",
    ),
    line("leaks", "Exclude leaked samples", "Their twins in training stay."),
    counts.unreadable > 0 && line("unreadable", "Exclude unreadable images", "Training would fail on them."),
  ];
}

/** @param {string} name @param {Channel} channel */
function viewLine(name, channel) {
  const forget = iconButton("close", `Forget ${name}`, () => channel.send("keep", { name, isKept: false }));
  forget.classList.add("writes");
  return h(
    ".line",
    {},
    h("button.link.grow", { onclick: () => channel.send("view", { name }) }, name),
    forget,
  );
}

/** Return the maker of buttons that send a file, a piece at a time.
 * @param {Channel} channel */
function uploader(channel) {
  /** @type {(value?: unknown) => void} */
  let onReceived = () => {};
  channel.on("received", () => onReceived());
  return (/** @type {string} */ title, /** @type {string} */ type, /** @type {() => object} */ options) => {
    const onchange = async () => {
      const [file] = input.files;
      for (let offset = 0; offset < file.size && file.size <= MOST_UPLOAD_BYTES; offset += PIECE_BYTES) {
        const text = await asBase64(file.slice(offset, offset + PIECE_BYTES));
        await new Promise((resolve) => {
          onReceived = resolve;
          channel.send("piece", { offset, text });
        });
      }
      channel.send(type, { name: file.name, size: file.size, ...options() });
      input.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange });
    return [h("button.outlined.writes", { onclick: () => input.click() }, title), input];
  };
}
