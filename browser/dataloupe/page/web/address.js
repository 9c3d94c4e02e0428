import { fill, h } from "./dom.js";
/** @import { Channel } from "./channel.js" */

/** @param {HTMLElement} root @param {Channel} channel */
export function mountAddress(root, channel) {
  const reload = h("button.link", { onclick: () => location.reload() }, "Reload");
  const text = h("span", {}, "The connection to the server is lost. Waiting for it…");
  const lost = h(".lost", { role: "alert", hidden: true }, text, reload);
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
    if (lost.hidden) awaitServer(text);
    lost.hidden = false;
  });
}

/** Reload once the server answers again. The address then brings the view back.
 * @param {HTMLElement} text */
async function awaitServer(text) {
  for (let pauseMs = 500; ; pauseMs = Math.min(1.5 * pauseMs, 5000)) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    // HEAD, since a GET would open a session.
    const answer = await fetch(location.pathname, { method: "HEAD", cache: "no-store" }).catch(() => null);
    if (answer?.status === 403)
      text.textContent = "The server has a new token. Open the URL that it printed.";
    else if (answer && answer.status < 500 && answer.status !== 404) return location.reload();
  }
}
