/**
 * How a part talks to Python. Parts know nothing else of Panel.
 * @typedef {object} Channel
 * @property {(type: string, fields?: object) => void} send
 * @property {(type: string, handler: (message: any, blob: Uint8Array<ArrayBuffer>) => void) => void} on
 * @property {(name: string) => HTMLElement | null} child A nested part's element.
 * @property {(handler: () => void) => void} onDisconnect
 * @property {AbortSignal} signal Aborted when the part leaves the page.
 */

/** @type {WeakMap<object, AbortController>} */
const lifetimes = new WeakMap();

/**
 * Turn a part's mount function into the `render` that Panel calls.
 * @param {(root: HTMLElement, channel: Channel) => void} mount
 * @returns {(context: {model: any, view: object, el: HTMLElement}) => void}
 */
export function renderWith(mount) {
  return ({ model, view, el }) => {
    lifetimes.get(view)?.abort();
    const lifetime = new AbortController();
    lifetimes.set(view, lifetime);

    const handlers = new Map();
    const receive = (/** @type {[string, ArrayBuffer?]} */ [text, buffer]) => {
      const message = JSON.parse(text);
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
      onDisconnect: (handler) => model.document.on_event("connection_lost", handler),
      signal: lifetime.signal,
    };
    el.classList.add("part");
    mount(el, channel);
    channel.send("ready");
  };
}
