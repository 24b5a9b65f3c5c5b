// Stand-ins for the little of the browser and the server that the tested modules touch.

import { webcrypto } from "node:crypto";

globalThis.crypto ??= webcrypto; // Node 18, which Debian 12 has, lacks the global.

export const settled = () => new Promise((done) => setImmediate(done));

export function fakeElement() {
  return {
    style: {},
    dataset: {},
    children: [],
    append(...children) {
      this.children.push(...children);
    },
    replaceChildren(...children) {
      this.children = children;
    },
    addEventListener() {},
  };
}

// Calls wait in `calls` until the test resolves or rejects them.
export function fakeHost(stored = {}) {
  const calls = [];
  const call = (_service, name, args) =>
    new Promise((resolve, reject) => calls.push({ name, args: structuredClone(args), resolve, reject }));
  const storage = {
    getItem: (key) => stored[key] ?? null,
    setItem: (key, value) => Object.assign(stored, { [key]: value }),
  };
  return { calls, call, storage, author: "tab" };
}
