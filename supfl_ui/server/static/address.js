// Runs once on every page of the app: its address, and its place in the browser's history.

// Streamlit adds an entry for every change of the address, and one click can make three: a button
// sets the parameters, then the page, and the page completes them. Back should undo the click.
const push = history.pushState.bind(history);
let acted = true;
const act = () => {
  acted = true;
};
for (const type of ["pointerdown", "click", "keydown"]) addEventListener(type, act, true);
history.pushState = (...entry) => {
  if (acted) push(...entry);
  else history.replaceState(...entry);
  acted = false;
};

/**
 * Sets parameters of the address, with no rerun and no entry in the history. Null clears one.
 * @type {Host["address"]}
 */
export function address(parameters) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(parameters)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  if (url.href !== location.href) history.replaceState(history.state, "", url);
}

/**
 * Adds those parameters that the address lacks.
 * @param {Record<string, string>} parameters
 */
export function completeAddress(parameters) {
  const given = new URLSearchParams(location.search);
  address(Object.fromEntries(Object.entries(parameters).filter(([name]) => !given.has(name))));
}

// Plotly pauses an animation by rejecting a promise of its own, with no reason. That is no fault.
addEventListener("unhandledrejection", (event) => event.reason === undefined && event.preventDefault());
