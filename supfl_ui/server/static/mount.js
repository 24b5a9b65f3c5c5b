// The app as the host of a view. `supfl_core/views/__init__.py` says what a host provides.

import { address } from "./address.js";

/** @type {WeakMap<ShadowRoot, { view: View, component: StreamlitComponent }>} */
const mounted = new WeakMap();
/** @type {Promise<Plotly>} */
let plotly;
const queues = new Map();

// Undo reverses only this tab's edits. A duplicated tab inherits the storage of its original.
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const earlier = navigation?.type !== "back_forward" && sessionStorage.getItem("supfl-author");
const author = earlier || crypto.getRandomValues(new Uint32Array(2)).join("-");
sessionStorage.setItem("supfl-author", author);

/** @type {Host["call"]} Through routes.py. */
async function call(service, name, args = {}) {
  let response;
  try {
    const url = new URL(`../../call/${service}/${name}`, import.meta.url);
    response = await fetch(url, { method: "POST", body: JSON.stringify(args) });
  } catch {
    throw new Error("The app does not answer. Is it still running?");
  }
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? "Something went wrong. The app's terminal has the details.");
}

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
  // Or a click would focus Streamlit's page, which the Shift of a Shift-click then draws a frame round.
  root.host.setAttribute("tabindex", "-1");
  const path = location.pathname;
  /** @type {(event: string, value: string) => void} */
  const tell = (event, value) => mounted.get(root)?.component.setTriggerValue(event, value);
  /** @type {Host} */
  const host = {
    call,
    plotly: loadPlotly,
    videoUrl: async (source) => source,
    cannotPlay: (source) => tell("unplayable", source),
    // A view lingers for a moment after its page was left.
    address: (parameters) => path === location.pathname && address(parameters),
    keyboard: document,
    changed: (digest) => tell("outdated", digest),
    author,
    queues,
    storage: sessionStorage,
  };
  const view = mounted.get(root)?.view ?? new View(root, host);
  // Calls that wait for the scripts go on in any order, so the loader notes which came last.
  const { newest } = /** @type {ShadowRoot & { newest: StreamlitComponent }} */ (root);
  mounted.set(root, { view, component: newest });
  view.update(newest.data);
  // Streamlit also runs this for a call that a newer one overtook, while the view lives on.
  return () => setTimeout(() => !root.isConnected && mounted.delete(root) && view.destroy?.());
}
