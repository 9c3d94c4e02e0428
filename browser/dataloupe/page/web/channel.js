/**
 * How a part talks to whatever answers it: Python through Panel, or a gallery's own data.
 * @typedef {object} Channel
 * @property {(type: string, fields?: object) => void} send
 * @property {(type: string, handler: (message: any, blob: Uint8Array<ArrayBuffer>) => void) => void} on
 * @property {(name: string) => HTMLElement | null} child A nested part's element.
 * @property {() => Promise<any>} bokeh BokehJS, which a gallery unpacks on first use.
 * @property {(handler: () => void) => void} onDisconnect
 * @property {AbortSignal} signal Aborted when the part leaves the page.
 */

export {};
