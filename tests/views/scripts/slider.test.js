import assert from "node:assert/strict";
import test from "node:test";
import { Slider } from "../../../supfl_core/views/explorer/slider.js";
import { fakeElement } from "./fakes.js";

globalThis.document = { createElement: fakeElement };
const PIECES = [
  { k: 1, low: 100, high: 1000 },
  { k: 2, low: 99, high: 100 },
  { k: 3, low: 98, high: 99 },
  { k: 9, low: 0.1, high: 98 },
];

function slider(onMove) {
  const made = new Slider(() => ({ ...fakeElement(), max: "400" }), { onMove });
  made.set(10);
  made.setPath(PIECES);
  return made;
}

test("each quarter of the slider is a factor of ten, and finds its piece of the path", () => {
  const moves = [];
  const { input } = slider((lam, piece) => moves.push([Number(lam.toPrecision(6)), piece.k]));
  assert.equal(Math.round(input.value), 200);
  for (const value of ["0", "100", "200", "400"]) Object.assign(input, { value }).fire("input");
  assert.deepEqual(moves, [
    [0.1, 9],
    [1, 9],
    [10, 9],
    [1000, 1],
  ]);
});

test("labels that would overlap are left out", () => {
  assert.deepEqual(
    slider().ticks.children.flatMap((label) => label.children),
    ["k = 1", "2", "9"],
  );
});
