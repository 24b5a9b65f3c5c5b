// What a gesture on the timeline means: the pins that it adds, and those that they replace.

import { randomKey } from "./keyed.js";
import { BOUNDARY, DRAGGED, HELD, IDLE, IDLE_ENDS, IMPLIED, isPlaced, isStep, NOT_MARKED, near } from "./sheet.js";

export const SHORTEST_STEP = 0.05;

/** @type {(time: number, name: string, start?: string) => Pin} */
export const pin = (time, name, start = "") => ({ key: start + randomKey(), time, name });

/** @type {(stretch: Stretch, time: number) => boolean} */
export const holds = ({ start, end }, time) => start <= time && time < end;

/** @type {(pins: Pin[], stretch: Stretch) => Pin[]} */
export const marksIn = (pins, stretch) => pins.filter((each) => isStep(each) && holds(stretch, each.time));

/** @type {(pins: Pin[], time: number) => boolean} */
const hasBoundary = (pins, time) => pins.some((each) => each.name === BOUNDARY && near(each.time, time));

/** @type {(pin: Pin) => boolean} */
const isIdle = ({ name }) => name === IDLE || name === IDLE_ENDS;

/** @type {(stretch: Stretch) => Pin[]} */
export const idlePins = ({ start, end }) => [pin(start, IDLE), pin(end, IDLE_ENDS)];

/**
 * A step keeps its name by a mark, so one that has none among `pins` gets one.
 * @type {(pins: Pin[], step: Stretch) => Pin[]}
 */
const kept = (pins, step) => (marksIn(pins, step).length ? [] : [pin((step.start + step.end) / 2, step.name, IMPLIED)]);

/**
 * What lies before and after a cut: a step, or idle time.
 * @param {EditorScene} scene
 * @param {number} time
 * @returns {Stretch[]}
 */
export function sides({ steps, duration }, time) {
  const start = steps.findLast((step) => step.end < time)?.end ?? 0;
  const end = steps.find((step) => step.start > time)?.start ?? duration;
  return [
    steps.find((step) => near(step.end, time)) ?? { name: IDLE, start, end: time },
    steps.find((step) => near(step.start, time)) ?? { name: IDLE, start: time, end },
  ];
}

/**
 * This moment shows that step. In a step that is fixed whole, the mark takes the place of the
 * others; elsewhere the user's own stay, since the step may be two.
 * @param {EditorScene} scene
 * @param {number} time
 * @param {string} name
 * @param {boolean} atStart Whether the step starts here too.
 * @returns {Change}
 */
export function marked({ pins, steps }, time, name, atStart) {
  const step = steps.find((each) => holds(each, time));
  const yielding = (step ? marksIn(pins, step) : []).filter((mark) => step.fixed || !isPlaced(mark));
  const mark = pin(time, name || (yielding.length && !atStart ? step.name : ""));
  if (!atStart) return { add: [mark], remove: yielding };
  const remove = yielding.filter((each) => each.time >= time);
  const before = remove.length ? kept(pins, { ...step, end: time }) : [];
  const boundary = hasBoundary(pins, time) ? [] : [{ key: `${mark.key}-start`, time, name: BOUNDARY }];
  return { add: [mark, ...before, ...boundary], remove };
}

/**
 * The step under the playhead is idle time.
 * @param {EditorScene} scene
 * @param {Stretch} step
 * @returns {Change}
 */
export const idled = ({ pins }, step) => ({ add: idlePins(step), remove: marksIn(pins, step) });

/**
 * A mark goes, with the boundary that it lies on. Those beside it stay, but as mere cuts, or the
 * step of the next mark would reach up to them.
 * @param {EditorScene} scene
 * @param {Pin} mark
 * @returns {Change}
 */
export function unmarked({ pins }, mark) {
  const under = pins.filter((each) => each.name === BOUNDARY && isStep(mark) && near(each.time, mark.time));
  const isBeside = (/** @type {Pin} */ cut) => !pins.some(({ time }) => (time - cut.time) * (mark.time - time) > 0);
  const edges = pins.filter((each) => each.key.startsWith(DRAGGED) && isBeside(each) && !under.includes(each));
  return { add: edges.map((cut) => pin(cut.time, BOUNDARY)), remove: [mark, ...under, ...edges] };
}

/**
 * One step ends here, and another of its name starts.
 * @param {EditorScene} scene
 * @param {number} time
 * @returns {Change}
 */
export function split({ pins, steps }, time) {
  const step = steps.find((each) => holds(each, time));
  const halves = step ? [kept(pins, { ...step, end: time }), kept(pins, { ...step, start: time })] : [];
  return { add: [pin(time, BOUNDARY, step ? DRAGGED : ""), ...halves.flat()], remove: [] };
}

/**
 * Two steps are one. Its outer boundaries are held, or the model would part them again.
 * @param {EditorScene} scene
 * @param {Stretch} left
 * @param {Stretch} right
 * @returns {Change}
 */
export function merged({ pins }, left, right) {
  const whole = { name: left.name || right.name, start: left.start, end: right.end };
  const inside = pins.filter((each) => holds(whole, each.time) && each.name !== NOT_MARKED);
  const remove = inside.filter((each) => isStep(each) || !near(each.time, whole.start));
  const outer = [whole.start, whole.end].filter((time) => !hasBoundary(pins, time));
  return { add: [...kept([], whole), ...outer.map((time) => pin(time, BOUNDARY, HELD))], remove };
}

/**
 * The cut at `from` belongs at `to`. Its two sides stay what they are, and the rest stays free.
 * @param {EditorScene} scene
 * @param {number} from
 * @param {number} to
 * @returns {Change}
 */
export function cutMoved(scene, from, to) {
  const [left, right] = sides(scene, from);
  const pins = scene.pins.filter((each) => each.name !== NOT_MARKED);
  const there = pins.filter((each) => near(each.time, from));
  const passed = pins.filter((each) => (each.time - from) * (to - each.time) > 0);
  const remove = new Set([...there, ...passed]);
  const moved = there.filter(isStep).map((each) => pinAt(each, to));
  const add = hasBoundary(pins, to) ? moved : [...moved, pin(to, BOUNDARY, DRAGGED)];
  const staying = [...pins.filter((each) => !remove.has(each)), ...add];
  for (const side of [
    { ...left, end: to },
    { ...right, start: to },
  ]) {
    if (side.name !== IDLE) add.push(...kept(staying, side));
    else if (side.end - side.start >= SHORTEST_STEP) {
      const said = pins.filter((each) => isIdle(each) && side.start <= each.time && each.time <= side.end);
      for (const each of said) remove.add(each);
      // Idle time that was the model's is the user's only as far as the drag speaks for it.
      const reach = [to, (side.start + side.end) / 2, ...(holds(side, from) ? [from] : [])];
      const whole = said.length || there.some(isIdle);
      add.push(...idlePins(whole ? side : { name: IDLE, start: Math.min(...reach), end: Math.max(...reach) }));
    }
  }
  return { add, remove: [...remove] };
}

/**
 * A pin that the user moves is their own from then on.
 * @param {Pin} moved
 * @param {number} time
 */
export function pinAt(moved, time) {
  return isPlaced(moved) ? { ...moved, time } : pin(time, moved.name);
}
