// The plane, and all the ways of moving its points: pointer, keyboard and toolbar.

import { button, html, svg } from "./dom.js";
import { SCALE, STAR, budget, clusterOf, marginLabels, margins, witness } from "./drawing.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function plane(arrangement) {
  const { width, height } = arrangement.limits;
  const [shapes, handles] = [svg("g", { class: "shapes" }), svg("g")];
  const element = svg(
    "svg",
    { class: "plane", viewBox: `0 0 ${width * SCALE} ${height * SCALE}` },
    grid(width, height),
    shapes,
    handles,
  );
  const locate = (event) => {
    const screen = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = screen.matrixTransform(element.getScreenCTM().inverse());
    return { x: x / SCALE, y: y / SCALE };
  };
  const onBackground = (action) => (event) => event.target.closest(".point") || action(event);
  element.addEventListener("pointerdown", onBackground(() => arrangement.show({ selected: null })));
  element.addEventListener("dblclick", onBackground((event) => arrangement.add(locate(event).x, locate(event).y)));

  // Handles outlive a redraw, so that they keep the pointer and the keyboard's focus.
  const kept = new Map();
  function draw() {
    for (const [name, node] of kept) {
      if (!arrangement.point(name)) node.remove(), kept.delete(name);
    }
    for (const point of arrangement.points) {
      if (!kept.has(point.name)) kept.set(point.name, handles.appendChild(handle(arrangement, point.name, locate)));
      place(arrangement, point, kept.get(point.name));
    }
    const shown = arrangement.verdict.conditions.filter((condition) =>
      arrangement.explained ? condition.name === arrangement.explained : arrangement.aboutConditions && !condition.holds,
    );
    shapes.replaceChildren(
      ...margins(arrangement),
      ...(arrangement.explained ? [] : budget(arrangement, arrangement.hovered ?? arrangement.selected)),
      ...marginLabels(arrangement),
      ...shown.flatMap((condition, row) => witness(arrangement, condition, row)),
    );
  }
  return { element, draw };
}

function grid(width, height) {
  const columns = Array.from({ length: width - 1 }, (_, x) => `M${(x + 1) * SCALE} 0V${height * SCALE}`);
  const rows = Array.from({ length: height - 1 }, (_, y) => `M0 ${(y + 1) * SCALE}H${width * SCALE}`);
  return svg("path", { class: "grid", d: [...columns, ...rows].join("") });
}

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
  let offset = null;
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
  node.querySelector(".picked").style.strokeDasharray = ring < 1 ? `${ring} 1` : "";
  // A name sits on the far side from its spoke.
  const outward = cluster && !point.star;
  const angle = outward ? Math.atan2(point.y - cluster.star.y, point.x - cluster.star.x) : -0.9;
  const away = ring ? 26 : 19;
  node.lastChild.setAttribute("x", away * Math.cos(angle));
  node.lastChild.setAttribute("y", away * Math.sin(angle));
}

export function toolbar(arrangement) {
  const onSelected = (action) => () => arrangement[action](arrangement.point(arrangement.selected));
  const hint = html("span", { class: "hint" });
  const take = button("Move the star here", onSelected("takeStar"));
  const toggle = button("", onSelected("toggleStar"));
  const remove = button("Remove", onSelected("remove"));
  const add = button("Add a point", () => arrangement.add(...emptiestSpot(arrangement)));
  const reset = button("Reset", () => arrangement.reset());
  add.title = "Or double-click the plane";

  function draw() {
    const point = arrangement.point(arrangement.selected);
    hint.textContent = point ? `Point ${point.name}` : "Drag a point, or click one to change it.";
    toggle.textContent = point?.star ? "Take its star away" : "Add a star here";
    toggle.hidden = remove.hidden = !point;
    take.hidden = !point || point.star;
    toggle.disabled = remove.disabled = Boolean(point) && arrangement.isLastStar(point);
    add.disabled = !arrangement.freeName;
    reset.disabled = !arrangement.edited;
  }
  const spacer = html("span", { class: "spacer" });
  return { element: html("div", { class: "toolbar" }, hint, take, toggle, remove, spacer, add, reset), draw };
}

// The grid crossing in the middle of the plane that is farthest from every point.
function emptiestSpot({ points, limits }) {
  let best = { room: -1 };
  for (let x = 3; x <= limits.width - 3; x++) {
    for (let y = 2; y <= limits.height - 2; y++) {
      const room = Math.min(...points.map((point) => Math.hypot(point.x - x, point.y - y)));
      if (room > best.room) best = { room, x, y };
    }
  }
  return [best.x, best.y];
}
