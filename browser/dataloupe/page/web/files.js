import { h } from "./dom.js";
/** @import { Channel } from "./channel.js" */

/**
 * What the desktop window adds to the page.
 * @returns {{choose_folder: () => Promise<string | null>, add_chunk: (base64: string) => Promise<void>,
 *   save: (name: string) => Promise<void>} | undefined}
 */
export function desktop() {
  return Reflect.get(globalThis, "pywebview")?.api;
}

/** Save the files that arrive in chunks. Asking for each keeps a slow link free for tiles.
 * @param {Channel} channel @param {() => void} [onSaved] */
export function receiveFiles(channel, onSaved) {
  /** @type {Blob[]} */
  let chunks = [];
  channel.on("file", async ({ name, offset, size }, chunk) => {
    if (offset === 0) chunks = [];
    chunks.push(new Blob([chunk]));
    if (offset + chunk.length < size) return channel.send("more", { offset: offset + chunk.length });
    await saveFile(name, chunks.splice(0));
    onSaved?.();
  });
}

/** @param {string} name @param {Blob[]} chunks */
async function saveFile(name, chunks) {
  const native = desktop();
  if (native) {
    // Web views differ in whether they can download a blob, so the window saves it.
    for (const chunk of chunks) await native.add_chunk(await asBase64(chunk));
    return native.save(name);
  }
  const url = URL.createObjectURL(new Blob(chunks, { type: "application/octet-stream" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** @param {Blob} blob @returns {Promise<string>} */
export function asBase64(blob) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.readAsDataURL(blob);
  });
}
