import assert from "node:assert/strict";
import test from "node:test";
import { ClusterMap } from "../../../supfl_core/views/explorer/cluster_map.js";
import { fakeElement, fakeHost, settled } from "./fakes.js";

globalThis.document = { createElement: fakeElement };
globalThis.IntersectionObserver = globalThis.ResizeObserver = class {
  observe() {}
};

test("a UMAP that gets ready just after the user chose PCA does not replace it", async (t) => {
  t.mock.method(globalThis, "setTimeout", (wake) => wake());
  const { call, calls } = fakeHost();
  const figure = { ...fakeElement(), querySelector: () => ({ appendChild: (child) => child }) };
  const map = new ClusterMap({}, figure, (name, args) => call("service", name, args));
  map.reset("Learned");
  map.load("cluster", true);
  calls[0].resolve({ figure: { layout: {} }, projection: "PCA", waiting: true });
  await settled();
  map.load("cluster", false);
  calls[1].resolve(true);
  await settled();
  assert.deepEqual(
    calls.map(({ name, args }) => args.umap ?? name),
    [true, "umap", false],
  );
});
