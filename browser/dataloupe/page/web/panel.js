import { settleIn, standIn } from "./notebook.js";

/** @import { Channel } from "./channel.js" */

/** @type {WeakMap<object, AbortController>} */
const lifetimes = new WeakMap();

/**
 * Turn a part's mount function into the `render` that Panel calls. Parts know nothing of Panel.
 * @param {(root: HTMLElement, channel: Channel) => void} mount
 * @returns {(context: {model: any, view: any, el: HTMLElement}) => void}
 */
export function renderWith(mount) {
  return ({ model, view, el }) => {
    lifetimes.get(view)?.abort();
    const lifetime = new AbortController();
    lifetimes.set(view, lifetime);

    let isAnswered = false;
    let goLive = () => {};
    const handlers = new Map();
    const receive = (/** @type {[string, ArrayBuffer?]} */ [text, buffer]) => {
      const message = JSON.parse(text);
      if (!isAnswered) goLive();
      isAnswered = true;
      handlers.get(message.type)?.(message, new Uint8Array(buffer ?? new ArrayBuffer(0)));
    };
    model.on("msg:custom", receive);
    model.on("remove", () => lifetime.abort());
    lifetime.signal.addEventListener("abort", () => model.off("msg:custom", receive));

    /** @type {Channel} */
    const channel = {
      send(type, fields) {
        if (!lifetime.signal.aborted) model.send_msg(JSON.stringify({ type, ...fields }));
      },
      on: (type, handler) => handlers.set(type, handler),
      child: (name) => model.get_child(name) ?? null,
      bokeh: async () => Reflect.get(globalThis, "Bokeh"),
      onDisconnect: (handler) => model.document.on_event("connection_lost", handler),
      signal: lifetime.signal,
    };
    el.classList.add("part");
    mount(el, channel);
    if (!view.parent?.container?.classList.contains("part")) {
      settleIn(view, el, lifetime.signal);
      goLive = standIn(view, el, model.still);
    }
    channel.send("ready");
    // While a notebook is still opening, what is sent to its kernel is lost.
    for (const delayMs of [2000, 6000]) setTimeout(() => !isAnswered && channel.send("ready"), delayMs);
  };
}
