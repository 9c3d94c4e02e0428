import { fill, h } from "./dom.js";
/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountAddress(root, channel) {
  const reload = h("button.link", { onclick: () => location.reload() }, "Reload");
  const lost = h(".lost", { role: "alert", hidden: true }, "The connection to the server is lost.", reload);
  fill(root, lost);

  channel.on("address", ({ search, isNewStep }) => {
    const url = new URL(location.href);
    url.search = search;
    const record = () =>
      url.href !== location.href && history[isNewStep ? "pushState" : "replaceState"](null, "", url);
    // Writing history takes the browser half a frame, which the new pictures should not wait for.
    requestAnimationFrame(() => setTimeout(record));
  });
  const navigate = () => channel.send("navigate", { search: location.search });
  addEventListener("popstate", navigate, { signal: channel.signal });
  // A page restored from the browser's back-forward cache has lost its socket.
  addEventListener("pageshow", (event) => event.persisted && location.reload(), { signal: channel.signal });
  channel.onDisconnect(() => {
    lost.hidden = false;
  });
}
