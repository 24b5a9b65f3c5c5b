// Calls `on_<name>` of a `Service` through routes.py, and throws its message if it refuses.

/** @type {Host["call"]} */
export async function call(service, name, args = {}) {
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
