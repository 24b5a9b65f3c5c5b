// Runs once on every page of the app.

import { address } from "./address.js";

// Plotly pauses an animation by rejecting a promise of its own, with no reason. That is no fault.
addEventListener("unhandledrejection", (event) => event.reason === undefined && event.preventDefault());

/**
 * Adds those parameters that the address lacks.
 * @param {Record<string, string>} parameters
 */
export function completeAddress(parameters) {
  const given = new URLSearchParams(location.search);
  address(Object.fromEntries(Object.entries(parameters).filter(([name]) => !given.has(name))));
}
