// The app as the host of a view. `supfl_core/views/__init__.py` says what a host provides.

import { address } from "./address.js";
import { call } from "./call.js";

/** @type {WeakMap<ShadowRoot, { view: View, component: StreamlitComponent }>} */
const mounted = new WeakMap();
/** @type {Promise<Plotly>} */
let plotly;

// Undo reverses only this tab's edits. A duplicated tab inherits the storage of its original.
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const earlier = navigation?.type !== "back_forward" && sessionStorage.getItem("supfl-author");
const author = earlier || crypto.getRandomValues(new Uint32Array(2)).join("-");
sessionStorage.setItem("supfl-author", author);

function loadPlotly() {
  plotly ??= new Promise((resolve, reject) => {
    const src = new URL("../../plotly.min.js", import.meta.url).href;
    const script = Object.assign(document.createElement("script"), { src });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => reject(new Error("Plotly could not be loaded."));
    document.head.append(script);
  });
  return plotly;
}

const videoUrl = async (/** @type {string} */ source) => source;
const page = {
  call,
  plotly: loadPlotly,
  videoUrl,
  keyboard: document,
  author,
  queues: new Map(),
  storage: sessionStorage,
};

/**
 * Streamlit calls this again whenever the data changes. There is one view per place on the page,
 * so that zoom, focus and playback survive a rerun.
 * @param {StreamlitComponent} component
 * @param {string} script The address of the view's script.
 */
export async function mount(component, script) {
  /** @type {{ default: new (root: ShadowRoot, host: Host) => View }} */
  const { default: View } = await import(script);
  const root = component.parentElement;
  /** @type {Host["changed"]} */
  const changed = (digest) => mounted.get(root)?.component.setTriggerValue("outdated", digest);
  const path = location.pathname;
  /** @type {Host} */
  const host = {
    ...page,
    changed,
    // A view lingers for a moment after its page was left.
    address: (parameters) => path === location.pathname && address(parameters),
    cannotPlay: (source) => mounted.get(root)?.component.setTriggerValue("unplayable", source),
  };
  const view = mounted.get(root)?.view ?? new View(root, host);
  // Calls that wait for the scripts go on in any order, so the loader notes which came last.
  const { newest } = /** @type {ShadowRoot & { newest: StreamlitComponent }} */ (root);
  mounted.set(root, { view, component: newest });
  view.update(newest.data);
  // Streamlit also runs this for a call that a newer one overtook, while the view lives on.
  return () => setTimeout(() => !root.isConnected && mounted.delete(root) && view.destroy?.());
}
