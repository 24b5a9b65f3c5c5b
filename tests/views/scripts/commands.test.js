import assert from "node:assert/strict";
import test from "node:test";
import { keyOf, press } from "../../../supfl_core/views/editor/commands.js";
import Editor from "../../../supfl_core/views/editor/main.js";
import { currentSheet, namesInUse, Scene } from "../../../supfl_core/views/editor/scene.js";
import "./fakes.js";

// An editor of a ten-second video, with these [time, name] and these [name, start, end, fixed].
function editing(marks, steps = []) {
  const pins = Object.fromEntries(marks.map(([time, name], i) => [`at${i}`, { time, name }]));
  const [edits, said] = [[{ action: "add", pins }], []];
  const player = { time: 0, seek: (time) => Object.assign(player, { time }) };
  const editor = Object.assign(Object.create(Editor.prototype), {
    player,
    data: { duration: 10 },
    names: ["a", "b", "c", "d"],
    steps: steps.map(([name, start, end, fixed]) => ({ name, start, end, fixed })),
    parts: { starts: { checked: false } },
    review: { interrupt() {}, takes: () => false },
    queue: { send: (edit) => edits.push(edit) },
    say: (message) => said.push(message),
    draw() {
      this.scene = new Scene(currentSheet(undefined, edits).pins, this.steps, 10);
    },
  });
  editor.draw();
  const at = (time, key) => {
    editor.seek(time);
    press(editor, key);
  };
  const drag = (key, time) => editor.change(editor.scene.moved(key, time));
  const all = () => editor.scene.pins.map(({ time, name }) => `${Number(time.toFixed(2))} ${name}`.trim());
  return { editor, at, drag, edits, said, all };
}

const THREE = [
  ["a", 0, 4],
  ["b", 4, 6],
  ["c", 8, 10],
];

test("marking where there is a mark names it, and adds none", () => {
  const { editor, at, all } = editing([[2, ""]]);
  at(2.001, "3");
  at(99, "m");
  assert.deepEqual([all(), editor.scene.pins[0].key], [["2 c", "10"], "at0"]);
});

test("a drag is one edit, which fixes one boundary and keeps the names beside it", () => {
  const { editor, at, drag, edits, all } = editing([[3.5, "a"]], THREE);
  drag("cut-4.00", 3);
  assert.deepEqual([all(), edits.length], [["1.5 a", "3 (boundary)", "4.5 b"], 2]);
  press(editor, ".");
  assert.deepEqual(all(), ["1.5 a", "3.1 (boundary)", "4.5 b"]);
  drag(editor.chosen, editor.scene.limits(editor.chosen)[1]);
  assert.deepEqual(all().slice(0, 2), ["1.5 a", "5.95 (boundary)"]);
  at(1, "4"); // The name that the drag only implied gives way.
  assert.deepEqual(all().slice(0, 2), ["1 d", "5.95 (boundary)"]);
});

test("a step that is dragged back leaves idle time, which goes when the gap is closed", () => {
  const { editor, drag, all } = editing([], THREE);
  drag("cut-6.00", 5);
  assert.deepEqual(all(), ["4.5 b", "5 (boundary)", "5 (idle)", "6.5 (end of idle)"]);
  drag(editor.chosen, editor.scene.limits(editor.chosen)[1]);
  assert.deepEqual(all(), ["4.5 b", "8 (boundary)"]);
});

test("a key renames a fixed step, and leaves the user's own mark in any other", () => {
  for (const [fixed, expected] of [
    [true, ["3 d"]],
    [false, ["1 a", "3 d"]],
  ]) {
    const { at, all } = editing([[1, "a"]], [["a", 0, 4, fixed]]);
    at(3, "4");
    assert.deepEqual(all(), expected);
  }
});

test("a mark of a start is a boundary too, and they move and go together", () => {
  const { editor, at, drag, all } = editing([], [["", 0, 10]]);
  editor.parts.starts.checked = true;
  at(3, "1");
  assert.deepEqual(all(), ["3 a", "3 (boundary)"]);
  editor.steps = [{ name: "a", start: 3, end: 10 }];
  editor.draw();
  drag(editor.chosen, 4);
  assert.deepEqual(
    all().filter((pin) => !pin.includes("idle")),
    ["4 a", "4 (boundary)"],
  );
  press(editor, "Delete");
  assert.ok(all().every((pin) => pin.includes("idle")));
});

test("a step is split in two of its name, and a cut of the model's is merged away", () => {
  const { editor, at, said, all } = editing([], THREE);
  for (const time of [4.01, 9]) at(time, "b");
  assert.deepEqual([all(), said.length], [["8.5 c", "9 (boundary)", "9.5 c"], 1]);
  editor.select("cut-4.00");
  press(editor, "Delete");
  assert.deepEqual(all().slice(0, 3), ["0 (boundary)", "3 a", "6 (boundary)"]);
});

test("keys are the editor's, unless they are typed or meant for the browser", () => {
  const down = (key, more, inField = false) =>
    keyOf({ key, composedPath: () => [{ closest: () => inField }], ...more });
  assert.deepEqual([down("M"), down("3"), down("Backspace")], ["m", "3", "Delete"]);
  assert.equal(down("Z", { ctrlKey: true, shiftKey: true }), "Shift+z");
  assert.deepEqual([down("ArrowLeft", { repeat: true }), down("m", { repeat: true })], ["ArrowLeft", ""]);
  assert.deepEqual([down("f", { ctrlKey: true }), down("m", {}, true), down("q")], [null, null, null]);
});

test("idle time begins and ends by one key, which never replaces a mark", () => {
  const { at, said, all } = editing([[2, ""]]);
  for (const time of [2, 3, 5]) at(time, "i");
  assert.deepEqual([all(), said.length], [["2", "3 (idle)", "5 (end of idle)"], 1]);
});

test("the marking stops at one place only", () => {
  const { at, all } = editing([[2, ""]]);
  for (const time of [9, 5]) at(time, "u");
  assert.deepEqual(all(), ["2", "5 (not marked)"]);
});

test("steps that are gone leave their keys unused, and no key changes while the names stay", () => {
  const names = namesInUse(["pour", "", "", "stir", "pour"], [{ time: 1, name: "flip" }], []);
  assert.deepEqual(names, ["pour", "", "", "stir", "flip"]);
  assert.equal(namesInUse(["flip", "pour", "stir"], [], names), names);
});

test("a move and a renaming keep what another tab has made of the mark", () => {
  const { at, drag, edits } = editing([[2, "a"]]);
  at(2, "2");
  drag("at0", 3);
  const [, rename, move] = edits;
  const after = (theirs, edit) => currentSheet({ pins: theirs, finished: false }, [edit]).pins;
  assert.deepEqual(after({ at0: { time: 7, name: "a" } }, rename), { at0: { time: 7, name: "b" } });
  assert.deepEqual(after({ at0: { time: 2, name: "d" } }, move), { at0: { time: 3, name: "d" } });
  assert.deepEqual(after({}, move), {});
});
