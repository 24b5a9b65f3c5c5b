import assert from "node:assert/strict";
import test from "node:test";
import { Commands } from "../../../supfl_core/views/editor/commands.js";
import { commandFor } from "../../../supfl_core/views/editor/keys.js";
import { currentSheet } from "../../../supfl_core/views/editor/sheet.js";
import "./fakes.js";

// An editor of a ten-second video, with these [time, name] and these [name, start, end, fixed].
function editing(marks, steps = []) {
  const pins = Object.fromEntries(marks.map(([time, name], i) => [`at${i}`, { time, name }]));
  const [edits, said] = [[{ action: "add", pins }], []];
  const player = { time: 0, seek: (time) => Object.assign(player, { time }) };
  const editor = {
    player,
    data: { duration: 10 },
    steps: steps.map(([name, start, end, fixed]) => ({ name, start, end, fixed })),
    parts: { starts: { checked: false } },
    review: { interrupt() {}, answer: () => false },
    get sheet() {
      return currentSheet(undefined, edits);
    },
    send: (edit) => edits.push(edit),
    say: (message) => said.push(message),
    draw() {},
  };
  const commands = new Commands(editor);
  const all = () => commands.pins.map(({ time, name }) => `${Number(time.toFixed(2))} ${name}`.trim());
  return { commands, editor, edits, said, all };
}

const THREE = [
  ["a", 0, 4],
  ["b", 4, 6],
  ["c", 8, 10],
];

test("marking where there is a mark names it, and adds none", () => {
  const { commands, all } = editing([[2, ""]]);
  commands.seek(2.001);
  commands.add("Cut");
  commands.seek(99);
  commands.add();
  assert.deepEqual(all(), ["2 Cut", "10"]);
});

test("a drag is one edit, which fixes one boundary and keeps the names beside it", () => {
  const { commands, edits, all } = editing([[3.5, "a"]], THREE);
  commands.move("cut-4.00", 3);
  assert.deepEqual([all(), edits.length], [["1.5 a", "3 (boundary)", "4.5 b"], 2]);
  commands.nudge(0.1);
  assert.deepEqual(all(), ["1.5 a", "3.1 (boundary)", "4.5 b"]);
  commands.nudge(9);
  assert.deepEqual(all().slice(0, 2), ["1.5 a", "5.95 (boundary)"]);
  commands.seek(1);
  commands.add("d"); // The name that the drag only implied gives way.
  assert.deepEqual(all().slice(0, 2), ["1 d", "5.95 (boundary)"]);
});

test("a step that is dragged back leaves idle time, which goes when the gap is closed", () => {
  const { commands, all } = editing([], THREE);
  commands.move("cut-6.00", 5);
  assert.deepEqual(all(), ["4.5 b", "5 (boundary)", "5 (idle)", "6.5 (end of idle)"]);
  commands.nudge(9);
  assert.deepEqual(all(), ["4.5 b", "8 (boundary)"]);
});

test("a key renames a fixed step, and leaves the user's own mark in any other", () => {
  for (const [fixed, expected] of [
    [true, ["3 d"]],
    [false, ["1 a", "3 d"]],
  ]) {
    const { commands, all } = editing([[1, "a"]], [["a", 0, 4, fixed]]);
    commands.seek(3);
    commands.add("d");
    assert.deepEqual(all(), expected);
  }
});

test("a mark of a start is a boundary too, and they move and go together", () => {
  const { commands, editor, all } = editing([], [["", 0, 10]]);
  editor.parts.starts.checked = true;
  commands.seek(3);
  commands.add("a");
  assert.deepEqual(all(), ["3 a", "3 (boundary)"]);
  editor.steps = [{ name: "a", start: 3, end: 10 }];
  commands.nudge(1);
  assert.deepEqual(
    all().filter((pin) => !pin.includes("idle")),
    ["4 a", "4 (boundary)"],
  );
  commands.remove();
  assert.ok(all().every((pin) => pin.includes("idle")));
});

test("a step is split in two of its name, and a cut of the model's is merged away", () => {
  const { commands, said, all } = editing([], THREE);
  for (const time of [4.01, 9]) {
    commands.seek(time);
    commands.split();
  }
  assert.deepEqual([all(), said.length], [["8.5 c", "9 (boundary)", "9.5 c"], 1]);
  commands.remove("cut-4.00");
  assert.deepEqual(all().slice(0, 3), ["0 (boundary)", "3 a", "6 (boundary)"]);
});

test("keys ask for commands, unless they are typed or meant for the browser", () => {
  const press = (key, more, inField = false) =>
    commandFor({ key, composedPath: () => [{ closest: () => inField }], ...more });
  assert.deepEqual(press("M"), ["add"]);
  assert.deepEqual(press("3"), ["useName", 2]);
  assert.deepEqual(press("s"), ["offered", 1]);
  assert.deepEqual(press("Z", { ctrlKey: true, shiftKey: true }), ["redo"]);
  assert.deepEqual(press("ArrowLeft", { repeat: true }), ["step", -1]);
  assert.deepEqual(press("m", { repeat: true }), ["hold"]);
  assert.deepEqual([press("f", { ctrlKey: true }), press("m", {}, true), press("q")], [null, null, null]);
});

test("idle time begins and ends by one key, which never replaces a mark", () => {
  const { commands, said, all } = editing([[2, ""]]);
  for (const time of [2, 3, 5]) {
    commands.seek(time);
    commands.idle();
  }
  assert.deepEqual([all(), said.length], [["2", "3 (idle)", "5 (end of idle)"], 1]);
});
