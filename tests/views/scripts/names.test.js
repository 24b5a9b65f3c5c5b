import assert from "node:assert/strict";
import test from "node:test";
import { Names } from "../../../supfl_core/views/editor/names.js";
import { fakeElement } from "./fakes.js";

globalThis.document = { createElement: () => ({ ...fakeElement(), style: { setProperty() {} } }) };

test("steps that are gone leave their keys and colours unused", () => {
  const names = new Names(fakeElement(), fakeElement(), () => {});
  names.update(["pour", "", "", "stir", "pour"], [{ time: 1, name: "flip" }], ["a", "b", "c", "d", "e"]);
  const labels = names.chips.children.map((chip) => chip.children.map((part) => part.textContent).join(" "));
  assert.deepEqual(labels.slice(0, -1), ["1 pour", "4 stir", "5 flip"]);
  assert.deepEqual(
    ["stir", "flip", ""].map((name) => names.colour(name)),
    ["d", "e", "var(--unnamed)"],
  );
});
