import { h } from "./dom.js";
import { ANSWERS } from "./gallery_answers.js";
import { PictureBlocks, unpack, utf8 } from "./gallery_data.js";
import { GalleryState } from "./gallery_state.js";
import { GalleryTable } from "./gallery_table.js";
import { mountGrid } from "./grid.js";
import { mountHistograms } from "./histograms.js";
import { mountInspector } from "./inspector.js";
import { mountShell } from "./shell.js";
import { mountSplits } from "./splits.js";
import { mountToolbar } from "./toolbar.js";

/** @import { Channel } from "./channel.js" */
/** @import { Gallery } from "./gallery_answers.js" */

const MOUNTS = {
  shell: mountShell,
  histograms: mountHistograms,
  toolbar: mountToolbar,
  grid: mountGrid,
  inspector: mountInspector,
  splits: mountSplits,
};

/** @type {Promise<any> | undefined} */
let bokehLoaded;

/** BokehJS is a megabyte of script that only the Splits tab needs. */
function loadBokeh() {
  bokehLoaded ??= unpack(document.getElementById("bokeh")).then((source) => {
    document.head.append(h("script", {}, utf8(source)));
    return Reflect.get(globalThis, "Bokeh");
  });
  return bokehLoaded;
}

/**
 * Draw one of the app's parts, answered from this file instead of by Python.
 * @param {keyof typeof MOUNTS} name @param {Gallery} gallery
 * @returns {HTMLElement}
 */
function galleryPart(name, gallery) {
  const [host, root] = [h(""), h(".part")];
  if (name !== "toolbar") host.style.height = root.style.height = "100%";
  const { content } = /** @type {HTMLTemplateElement} */ (document.getElementById(name));
  host.attachShadow({ mode: "open" }).append(content, root);

  const handlers = new Map();
  const answers = ANSWERS[name](gallery, (type, fields, blob) => {
    handlers.get(type)?.({ type, ...fields }, blob ?? new Uint8Array());
  });
  /** @type {Channel} */
  const channel = {
    // Parts expect no answer before they have finished asking.
    send: (type, fields) => queueMicrotask(() => answers[type]?.(fields)),
    on: (type, handler) => handlers.set(type, handler),
    child: (child) => (child in MOUNTS ? galleryPart(/** @type {typeof name} */ (child), gallery) : null),
    bokeh: loadBokeh,
    onDisconnect() {},
    signal: new AbortController().signal,
  };
  MOUNTS[name](root, channel);
  gallery.state.addEventListener("change", answers.refresh);
  channel.send("ready");
  channel.send("refresh");
  return host;
}

async function openGallery() {
  const content = JSON.parse(utf8(await unpack(document.getElementById("content"))));
  const state = new GalleryState(new GalleryTable(content.columns, content.facets), content.tilePx);
  document.body.append(
    galleryPart("shell", { content, state, pictures: new PictureBlocks(content.blockRows) }),
  );
}

openGallery();
