// The plane, and all the ways of moving its points: pointer, keyboard and toolbar.

import { svg } from "../common/dom.js";
import { budget, clusterOf, marginLabels, margins, SCALE, STAR, witness } from "./drawing.js";

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Sets up the plane. Returns the function that redraws it.
 * @param {PlaygroundParts} parts
 * @param {Arrangement} arrangement
 */
export function plane(parts, arrangement) {
  const { width, height } = arrangement.limits;
  const [shapes, handles] = [svg("g", { class: "shapes" }), svg("g")];
  const drawing = parts.plane;
  drawing.setAttribute("viewBox", `0 0 ${width * SCALE} ${height * SCALE}`);
  drawing.replaceChildren(grid(width, height), shapes, handles);
  parts.star.setAttribute("points", STAR);
  const locate = (/** @type {MouseEvent} */ event) => {
    const screen = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = screen.matrixTransform(drawing.getScreenCTM().inverse());
    return { x: x / SCALE, y: y / SCALE };
  };
  const onPoint = (/** @type {Event} */ event) => event.composedPath().includes(handles);
  drawing.onpointerdown = (event) => onPoint(event) || arrangement.show({ selected: null });
  drawing.ondblclick = (event) => onPoint(event) || arrangement.add(locate(event).x, locate(event).y);

  // Handles outlive a redraw, so that they keep the pointer and the keyboard's focus.
  /** @type {Map<string, SVGGElement>} */
  const kept = new Map();
  return () => {
    for (const [name, node] of kept) {
      if (!arrangement.point(name) && kept.delete(name)) node.remove();
    }
    for (const point of arrangement.points) {
      if (!kept.has(point.name)) kept.set(point.name, handles.appendChild(handle(arrangement, point.name, locate)));
      place(arrangement, point, kept.get(point.name));
    }
    const shown = arrangement.verdict.conditions.filter((condition) =>
      arrangement.explained
        ? condition.name === arrangement.explained
        : arrangement.aboutConditions && !condition.holds,
    );
    shapes.replaceChildren(
      ...margins(arrangement),
      ...(arrangement.explained ? [] : budget(arrangement, arrangement.hovered ?? arrangement.selected)),
      ...marginLabels(arrangement),
      ...shown.flatMap((condition, row) => witness(arrangement, condition, row)),
    );
  };
}

/**
 * @param {number} width
 * @param {number} height
 */
function grid(width, height) {
  const columns = Array.from({ length: width - 1 }, (_, x) => `M${(x + 1) * SCALE} 0V${height * SCALE}`);
  const rows = Array.from({ length: height - 1 }, (_, y) => `M0 ${(y + 1) * SCALE}H${width * SCALE}`);
  return svg("path", { class: "grid", d: [...columns, ...rows].join("") });
}

/**
 * @param {Arrangement} arrangement
 * @param {string} name
 * @param {(event: MouseEvent) => Position} locate
 */
function handle(arrangement, name, locate) {
  const node = svg(
    "g",
    { class: "point", tabindex: 0, role: "button", "data-name": name },
    svg("circle", { class: "grip", r: 16 }),
    svg("circle", { class: "picked", r: 16, pathLength: 1, transform: "rotate(90)" }),
    svg("circle", { class: "dot", r: 6.5 }),
    svg("polygon", { class: "star", points: STAR }),
    svg("text", { class: "label" }, name),
  );
  /** @type {Position | null} */
  let offset = null;
  /** @type {<T extends keyof SVGElementEventMap>(type: T, action: (event: SVGElementEventMap[T], point: Point) => void) => void} */
  const on = (type, action) => node.addEventListener(type, (event) => action(event, arrangement.point(name)));
  on("pointerdown", (event, point) => {
    node.setPointerCapture(event.pointerId);
    offset = { x: point.x - locate(event).x, y: point.y - locate(event).y };
    arrangement.show({ selected: name });
  });
  on("pointermove", (event, point) => {
    if (!offset) return;
    arrangement.move(point, locate(event).x + offset.x, locate(event).y + offset.y);
  });
  on("lostpointercapture", () => (offset = null));
  on("pointerenter", () => arrangement.show({ hovered: name }));
  on("pointerleave", () => arrangement.show({ hovered: null }));
  on("focus", () => arrangement.show({ selected: name }));
  on("dblclick", (_, point) => arrangement.toggleStar(point));
  on("keydown", (event, point) => {
    const step = event.shiftKey ? 0.5 : 0.1;
    const arrow = ARROWS[event.key];
    if (arrow) arrangement.move(point, point.x + arrow[0] * step, point.y + arrow[1] * step);
    else if (event.key === "Enter" || event.key === " ") arrangement.toggleStar(point);
    else if (event.key === "Delete" || event.key === "Backspace") arrangement.remove(point);
    else return;
    event.preventDefault();
  });
  return node;
}

/**
 * @param {Arrangement} arrangement
 * @param {Point} point
 * @param {SVGGElement} node
 */
function place(arrangement, point, node) {
  const cluster = clusterOf(arrangement, point.name);
  node.setAttribute("transform", `translate(${point.x * SCALE} ${point.y * SCALE})`);
  node.setAttribute("aria-label", `${point.star ? "Representative" : "Point"} ${point.name}`);
  node.style.color = cluster?.colour ?? "";
  node.classList.toggle("is-star", point.star);
  node.classList.toggle("is-selected", point.name === arrangement.selected);
  // Part of a pick gets that part of a ring.
  const ring = arrangement.verdict.outcome.rings[point.name] ?? 0;
  node.classList.toggle("is-picked", ring > 0);
  node.querySelector(".picked").setAttribute("stroke-dasharray", ring < 1 ? `${ring} 1` : "none");
  // A name sits on the far side from its spoke.
  const outward = cluster && !point.star;
  const angle = outward ? Math.atan2(point.y - cluster.star.y, point.x - cluster.star.x) : -0.9;
  const away = ring ? 26 : 19;
  node.lastElementChild.setAttribute("x", String(away * Math.cos(angle)));
  node.lastElementChild.setAttribute("y", String(away * Math.sin(angle)));
}

/**
 * Sets up the toolbar. Returns the function that redraws it.
 * @param {PlaygroundParts} parts
 * @param {Arrangement} arrangement
 */
export function toolbar(parts, arrangement) {
  const { hint, take, toggle, remove, add, reset } = parts;
  const selected = () => arrangement.point(arrangement.selected);
  take.onclick = () => arrangement.takeStar(selected());
  toggle.onclick = () => arrangement.toggleStar(selected());
  remove.onclick = () => arrangement.remove(selected());
  add.onclick = () => arrangement.add(...emptiestSpot(arrangement));
  reset.onclick = () => arrangement.reset();

  return () => {
    const point = selected();
    hint.textContent = point ? `Point ${point.name}` : "Drag a point, or click one to change it.";
    toggle.textContent = point?.star ? "Take its star away" : "Add a star here";
    toggle.hidden = remove.hidden = !point;
    take.hidden = !point || point.star;
    toggle.disabled = remove.disabled = Boolean(point) && arrangement.isLastStar(point);
    add.disabled = !arrangement.freeName;
    reset.disabled = !arrangement.edited;
  };
}

/**
 * The grid crossing in the middle of the plane that is farthest from every point.
 * @param {Arrangement} arrangement
 * @returns {[number, number]}
 */
function emptiestSpot({ points, limits }) {
  let best = { room: -1, x: 0, y: 0 };
  for (let x = 3; x <= limits.width - 3; x++) {
    for (let y = 2; y <= limits.height - 2; y++) {
      const room = Math.min(...points.map((point) => Math.hypot(point.x - x, point.y - y)));
      if (room > best.room) best = { room, x, y };
    }
  }
  return [best.x, best.y];
}
