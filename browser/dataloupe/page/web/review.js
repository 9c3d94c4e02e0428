import { fill, h, onKeys, throttled } from "./dom.js";
import { receiveFiles } from "./files.js";
import { plural } from "./format.js";
import { POLL_MS, progressBar } from "./progress.js";
import { reviewDialog } from "./review_dialog.js";

/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountReview(root, channel) {
  const poll = throttled(POLL_MS, () => channel.send("poll"));
  const decide = (/** @type {string} */ kind) => () => channel.send("decide", { kind });
  const entry = textEntry(channel, () =>
    root.dispatchEvent(new Event("leave", { bubbles: true, composed: true })),
  );
  let isExcluded = false;
  /** Each action's key, name and effect. @type {Record<string, [string, () => void]>} */
  const actions = {
    k: ["Keep", decide("confirm")],
    a: ["Accept", decide("accept")],
    l: ["Relabel", () => entry.open("label")],
    t: ["Tag", () => entry.open("tag")],
    x: ["Exclude", () => decide(isExcluded ? "include" : "exclude")()],
    r: ["Reset", decide("reset")],
    u: ["Undo", () => channel.send("undo")],
    y: ["Redo", () => channel.send("redo")],
  };
  const buttons = Object.fromEntries(
    Object.entries(actions).map(([key, [name, onclick]]) => [
      key,
      h(
        "button.action",
        { onclick, "aria-keyshortcuts": key },
        h("span", {}, name),
        h("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
      ),
    ]),
  );
  const [subject, status] = [h("strong"), h(".status", { role: "status" })];
  const { u: undo, y: redo, ...decisions } = buttons;
  const choices = h(".choices", {}, subject, ...Object.values(decisions), entry.element);
  const strip = h(
    ".strip",
    { hidden: true, role: "toolbar", "aria-label": "Review" },
    choices,
    status,
    undo,
    redo,
  );
  const overview = reviewDialog(channel);
  fill(root, strip, overview.element);

  root.addEventListener("review-key", (event) => actions[/** @type {CustomEvent} */ (event).detail]?.[1]());
  globalThis.addEventListener("focus", () => channel.send("sync"), { signal: channel.signal });
  channel.on("review", (state) => {
    const { count, suggestion, job, error } = state;
    isExcluded = state.isExcluded;
    strip.hidden = !(count || job || error || state.undo || state.redo);
    choices.hidden = !count;
    subject.textContent = count > 1 ? plural(count, "sample") : "";
    buttons.a.hidden = !suggestion;
    buttons.a.firstChild.textContent = `Accept ${suggestion}`;
    buttons.x.firstChild.textContent = isExcluded ? "Include" : "Exclude";
    Object.assign(undo, { disabled: !state.undo, title: state.undo ?? "" });
    Object.assign(redo, { disabled: !state.redo, title: state.redo ?? "" });
    const message = () =>
      job ? progressBar(job, "Saving") : error ? h("span.failure", { role: "alert" }, error) : state.status;
    fill(status, message());
    status.title = state.status;
    overview.update(state, message());
    if (job) poll();
  });
  receiveFiles(channel);
}

/** A box for a label or a tag, which offers those that exist.
 * @param {Channel} channel @param {() => void} leave */
function textEntry(channel, leave) {
  let kind = "label";
  const [input, list] = [h("input", { list: "offers", maxlength: 10000 }), h("datalist", { id: "offers" })];
  const close = () => {
    element.hidden = true;
    leave();
  };
  const submit = (/** @type {string} */ as) => () => {
    if (input.value.trim()) channel.send("decide", { kind: as, text: input.value });
    close();
  };
  const remove = h("button.link", { onclick: submit("untag") }, "Remove this tag");
  const element = h(".entry", { hidden: true }, input, list, remove);
  onKeys(input, { Enter: () => submit(kind)(), Escape: close });
  channel.on("choices", (offers) =>
    fill(list, ...offers[kind].map((/** @type {string} */ value) => h("option", { value }))),
  );
  return {
    element,
    open(/** @type {string} */ as) {
      // Tagging one sample after another should not take typing the tag each time.
      if (as !== "tag" || kind !== "tag") input.value = "";
      kind = as;
      input.ariaLabel = input.placeholder = as === "tag" ? "Tag" : "New label";
      [element.hidden, remove.hidden] = [false, as !== "tag"];
      // Python may not have shown the strip yet, and what is typed next must not count as keys.
      for (const parent of [element.closest(".strip"), element.closest(".choices")]) parent.hidden = false;
      input.focus();
      input.select();
      channel.send("choices");
    },
  };
}
