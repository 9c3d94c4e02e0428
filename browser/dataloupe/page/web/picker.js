import { dialog, fill, h, icon, throttled } from "./dom.js";
import { desktop } from "./files.js";
import { fileSize, plural } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";
/** @import { Channel } from "./channel.js" */
/** @import { Job } from "./progress.js" */

/**
 * @typedef {object} Shelf
 * @property {string} key
 * @property {string} title
 * @property {string} description
 * @property {number | null} samples
 * @property {number} downloadBytes
 * @property {boolean} isReady
 * @property {Job} job
 */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountPicker(root, channel) {
  const poll = throttled(POLL_MS, () => channel.send("ready"));
  const label = "Path or URL of a dataset";
  const path = h("input", {
    placeholder: `${label}: a folder, file or archive`,
    "aria-label": label,
    required: true,
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    channel.send("path", { text: path.value });
  };
  const browse = h("button.outlined", { type: "button", hidden: true }, "Choose a folder…");
  browse.onclick = async () => {
    path.value = (await desktop()?.choose_folder()) ?? "";
    if (path.value) form.requestSubmit();
  };
  const form = h("form", { onsubmit }, path, h("button.outlined", {}, "Open"), browse);
  const [notice, list, title] = [h("p.failure"), h("ul"), h("span")];
  const chooser = dialog("Datasets", notice, form, list);
  const onclick = () => {
    chooser.showModal();
    channel.send("ready");
  };
  const button = h(
    "button.current",
    { "aria-haspopup": "dialog", title: "Choose a dataset", onclick },
    title,
    icon("down"),
  );
  fill(root, button, chooser);
  chooser.addEventListener("close", () => channel.send("dismiss"));

  /** @type {Map<string, ReturnType<typeof shelfRow>>} */
  const rows = new Map();
  channel.on("shelves", (state) => {
    /** @type {Shelf[]} */
    const shelves = state.shelves;
    title.textContent = state.title;
    Object.assign(notice, { textContent: state.notice, hidden: !state.notice });
    form.hidden = !state.canOpen;
    browse.hidden = !desktop();
    root.classList.toggle("alone", state.isAlone);
    if (state.isAlone) Object.assign(chooser, { open: true, closedBy: "none" });

    // Rows are kept between polls, so that a click or the focus is never lost to a redraw.
    const elements = shelves.map((shelf) => {
      const row = rows.get(shelf.key) ?? shelfRow(() => channel.send("open", { key: shelf.key }));
      rows.set(shelf.key, row);
      row.update(shelf, shelf.key === state.current);
      return row.element;
    });
    if (
      elements.some((element, i) => element !== list.children[i]) ||
      elements.length < list.children.length
    ) {
      fill(list, ...elements);
    }

    const awaited = shelves.find(({ key }) => key === state.awaited);
    if (!awaited?.isReady) {
      if (chooser.open && shelves.some(({ job }) => job.isRunning)) poll();
    } else if (awaited.key === state.current) {
      location.reload();
    } else {
      location.assign(awaited.key === state.defaultKey ? location.pathname : `?dataset=${awaited.key}`);
    }
  });
}

/** @param {() => void} onclick */
function shelfRow(onclick) {
  const [name, samples, description, size, status] = [
    h("strong"),
    h("span.muted"),
    h("span.muted"),
    h("span.size"),
    h(""),
  ];
  const button = h("button.shelf", { onclick }, name, samples, description, size);
  return {
    element: h("li", {}, button, status),
    /** @param {Shelf} shelf @param {boolean} isCurrent */
    update(shelf, isCurrent) {
      name.textContent = shelf.title;
      description.textContent = shelf.description;
      samples.textContent = shelf.samples === null ? "" : plural(shelf.samples, "sample");
      fill(size, ...(shelf.downloadBytes ? [icon("download"), fileSize(shelf.downloadBytes)] : []));
      button.ariaCurrent = String(isCurrent);
      const height = status.offsetHeight;
      fill(status, (shelf.job.isRunning || shelf.job.error !== null) && progressBar(shelf.job, "Opening"));
      if (status.offsetHeight > height) status.scrollIntoView({ block: "nearest" });
    },
  };
}
