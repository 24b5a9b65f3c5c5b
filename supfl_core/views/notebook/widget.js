// A notebook as the host of a view. `supfl_core/views/__init__.py` says what a host provides, and
// widget.py answers. This file is all that the browser has at first, so it imports nothing.

const PATIENCE_MS = 1500;

/**
 * Requests to Python and their replies. Every output that shows the widget hears every reply.
 * @param {WidgetModel} model
 * @param {HTMLElement} notice Says so when Python has been silent for a while, as it is while a cell runs.
 * @returns {AskKernel}
 */
function channel(model, notice) {
  /** @type {Map<string, (reply: WidgetReply, data?: DataView<ArrayBuffer>) => void>} */
  const pending = new Map();
  model.on("msg:custom", (reply, buffers) => pending.get(reply.id)?.(reply, buffers?.[0]));
  let timer = 0;
  const wait = () => {
    clearTimeout(timer);
    notice.replaceChildren();
    const tell = () => notice.append("Waiting for Python, which may be running a cell…");
    if (pending.size) timer = setTimeout(tell, PATIENCE_MS);
  };
  return (kind, details = {}) =>
    new Promise((resolve, reject) => {
      const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
      pending.set(id, ({ error, json }, data) => {
        pending.delete(id);
        wait();
        if (error) reject(new Error(error));
        else resolve(data ?? JSON.parse(json));
      });
      if (pending.size === 1) wait();
      // Some hosts keep what JSON would drop, such as a field that is undefined.
      model.send(JSON.parse(JSON.stringify({ id, request: { kind, ...details } })));
    });
}

/** @param {BlobPart[]} parts */
const scriptUrl = (...parts) => URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));

/**
 * Plotly, loaded once for the page, as a module that the notebook's own loader does not notice.
 * @param {AskKernel} ask
 */
async function loadPlotly(ask) {
  if (!window.supflPlotly) {
    const unpacked = new Blob([await ask("plotly")]).stream().pipeThrough(new DecompressionStream("gzip"));
    const text = await new Response(unpacked).blob();
    const [before, after] = ["const module = { exports: {} }; let define;\n", "\nexport default module.exports;"];
    window.supflPlotly ??= import(scriptUrl(before, text, after));
  }
  return (await window.supflPlotly).default;
}

/** @type {(model: WidgetModel, ask: AskKernel, box: HTMLElement, fail: (error: Error) => void, signal: AbortSignal) => Promise<void>} */
async function show(model, ask, box, fail, signal) {
  const { scripts, name, html, css, widget } = await ask("files");
  /** @type {Record<string, string>} */
  const urls = {};
  /** @type {(path: string) => string} The address of a script, whose imports name addresses in turn. */
  const link = (path) => {
    /** @type {(statement: string, other: string) => string} */
    const linked = (_, other) => `from "${link(new URL(other, `file://${path}`).pathname)}";`;
    urls[path] ??= scriptUrl(scripts[path].replace(/from "(\.[^"]+)";/g, linked));
    return urls[path];
  };
  /** @type {[{ default: new (root: ShadowRoot, host: Host) => View }, typeof import("./stream.js")]} */
  const [{ default: View }, { stream }] = await Promise.all([
    import(link(`/${name}/main.js`)),
    import(link("/notebook/stream.js")),
  ]);
  Object.values(urls).forEach(URL.revokeObjectURL);
  if (signal.aborted) return;

  const root = box.attachShadow({ mode: "open" });
  root.innerHTML = `<style>${css}</style>${html}`;
  /** @type {Promise<Plotly>} */
  let plotly;
  let [address, video] = [{}, ""];
  const view = new View(root, {
    call: (_service, name, args = {}) => ask("call", { name, args }),
    plotly: () => (plotly ??= loadPlotly(ask)),
    videoUrl: () => stream(root.querySelector("video"), ask, signal, fail),
    cannotPlay: () => fail(new Error("This browser cannot play the video.")),
    address(parameters) {
      const now = { ...address, ...parameters };
      if (JSON.stringify(now) !== JSON.stringify(address)) ask("address", { parameters }).catch(fail);
      address = now;
    },
    keyboard: root,
    changed: () => update().catch(fail),
    author: widget,
    queues: new Map(),
    // By video, so that two editors of one task do not overwrite each other's unsaved edits.
    storage: {
      getItem: (key) => sessionStorage.getItem(`${key}-${video}`),
      setItem: (key, value) => sessionStorage.setItem(`${key}-${video}`, value),
    },
  });
  const update = async () => {
    const data = await ask("data");
    [address, video] = [{}, data.video];
    if (!signal.aborted) view.update(data);
  };
  model.on("change:_revision", () => update().catch(fail));
  const hideStill = document.head.appendChild(document.createElement("style"));
  hideStill.textContent = `.supfl-still-${widget} { display: none !important; }`;
  signal.addEventListener("abort", () => {
    hideStill.remove();
    view.destroy?.();
  });
  await update();
}

export default {
  /** @param {{ model: WidgetModel, el: HTMLElement }} widget */
  render({ model, el }) {
    const [notice, waiting, box] = [0, 1, 2].map(() => el.appendChild(document.createElement("div")));
    notice.role = "alert";
    waiting.style.cssText = "min-height: 1.4em; opacity: 0.66";
    // To a notebook, M, D, Z and the digits are commands, even in a text field of a shadow root.
    box.dataset.lmSuppressShortcuts = "true";
    box.addEventListener("keydown", (event) => event.stopPropagation());
    const life = new AbortController();
    const fail = (/** @type {Error} */ error) => notice.replaceChildren(error.message);
    show(model, channel(model, waiting), box, fail, life.signal).catch(fail);
    return () => life.abort();
  },
};
