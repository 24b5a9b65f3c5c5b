// A notebook as the host of a view. `supfl_core/views/__init__.py` says what a host provides, and
// widget.py answers. This file is all that the browser has at first, so it imports nothing.

const PATIENCE_MS = 1500;

/** Requests to Python and their replies. Every output that shows the widget hears every reply. */
class Channel {
  /**
   * `onWaiting` is told whether Python has been silent for a while, as it is while a cell runs.
   * @param {WidgetModel} model
   * @param {(waiting: boolean) => void} onWaiting
   */
  constructor(model, onWaiting) {
    this.model = model;
    this.onWaiting = onWaiting;
    /** @type {Map<string, (reply: WidgetReply, data?: DataView<ArrayBuffer>) => void>} */
    this.pending = new Map();
    model.on("msg:custom", (reply, buffers) => this.pending.get(reply.id)?.(reply, buffers?.[0]));
  }

  /** @type {AskKernel} */
  ask = (kind, details = {}) =>
    new Promise((resolve, reject) => {
      const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
      this.pending.set(id, ({ error, json }, data) => {
        this.pending.delete(id);
        this.wait();
        if (error) reject(new Error(error));
        else resolve(data ?? JSON.parse(json));
      });
      if (this.pending.size === 1) this.wait();
      // Some hosts keep what JSON would drop, such as a field that is undefined.
      this.model.send(JSON.parse(JSON.stringify({ id, request: { kind, ...details } })));
    });

  wait() {
    clearTimeout(this.timer);
    this.onWaiting(false);
    if (this.pending.size) this.timer = setTimeout(() => this.onWaiting(true), PATIENCE_MS);
  }
}

/** @param {BlobPart[]} parts */
const scriptUrl = (...parts) => URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));

/**
 * Gives each module an address, by its key.
 * @param {Record<string, string>} modules Each comes after those that it imports.
 */
function link(modules) {
  /** @type {Record<string, string>} */
  const urls = {};
  for (const [key, text] of Object.entries(modules)) {
    urls[key] = scriptUrl(text.replace(/from "(supfl:[^"]+)";/g, (_, name) => `from "${urls[name]}";`));
  }
  return urls;
}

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

/**
 * @param {WidgetModel} model
 * @param {HTMLElement} box
 * @param {HTMLElement} notice
 * @param {AbortSignal} signal
 */
async function show(model, box, notice, signal) {
  const waiting = box.insertAdjacentElement("beforebegin", document.createElement("div"));
  waiting.setAttribute("style", "min-height: 1.4em; opacity: 0.66");
  const { ask } = new Channel(model, (silent) => {
    waiting.textContent = silent ? "Waiting for Python, which may be running a cell…" : "";
  });
  /** @param {Error} error */
  const fail = (error) => notice.replaceChildren(error.message);

  const { modules, script, html, css, widget } = await ask("files");
  const urls = link(modules);
  /** @type {[{ default: new (root: ShadowRoot, host: Host) => View }, typeof import("./stream.js")]} */
  const [{ default: View }, { stream }] = await Promise.all([
    import(urls[script]),
    import(urls["supfl:notebook/stream.js"]),
  ]);
  Object.values(urls).forEach(URL.revokeObjectURL);
  if (signal.aborted) return;

  const root = box.attachShadow({ mode: "open" });
  root.innerHTML = `<style>${css}</style>${html}`;
  /** @type {Promise<Plotly>} */
  let plotly;
  let [address, video] = [{}, ""];
  const view = new View(root, {
    call: (service, name, args = {}) => ask("call", { service, name, args }),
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
    const [notice, box] = [0, 1].map(() => el.appendChild(document.createElement("div")));
    notice.role = "alert";
    // To a notebook, M, D, Z and the digits are commands, even in a text field of a shadow root.
    box.dataset.lmSuppressShortcuts = "true";
    box.addEventListener("keydown", (event) => event.stopPropagation());
    const life = new AbortController();
    show(model, box, notice, life.signal).catch((error) => notice.replaceChildren(error.message));
    return () => life.abort();
  },
};
