import assert from "node:assert/strict";
import test from "node:test";
import { drawSlider, readSlider } from "../../../supfl_core/views/explorer/slider.js";
import { fakeElement } from "./fakes.js";

globalThis.document = { createElement: fakeElement };
const PIECES = [
  { k: 1, low: 100, high: 1000 },
  { k: 2, low: 99, high: 100 },
  { k: 3, low: 98, high: 99 },
  { k: 9, low: 0.1, high: 98 },
];

function slider() {
  const parts = { lam: { ...fakeElement(), max: "400" }, lamValue: fakeElement(), ticks: fakeElement() };
  drawSlider(parts, PIECES, { lam: 10, k: 9 });
  return parts;
}

test("each quarter of the slider is a factor of ten, and finds its piece of the path", () => {
  const input = slider().lam;
  assert.equal(Math.round(input.value), 200);
  const moves = ["0", "100", "200", "400"]
    .map((value) => readSlider({ ...input, value }, PIECES))
    .map(([lam, piece]) => [Number(lam.toPrecision(6)), piece.k]);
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
