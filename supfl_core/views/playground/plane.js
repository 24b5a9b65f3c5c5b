// The plane: its points, which pointer and keyboard move, and the shapes that explain the verdict.
// Lengths are in the plane's own units, times SCALE.

import { clamp, svg } from "../common/dom.js";

const SCALE = 50;
const STAR = Array.from({ length: 10 }, (_, corner) => {
  const [radius, angle] = [corner % 2 ? 5.6 : 12.5, (corner * Math.PI) / 5];
  return `${radius * Math.sin(angle)},${-radius * Math.cos(angle)}`;
}).join(" ");
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(centre: Position, radius: number, look: string) => SVGElement} */
const circle = ({ x, y }, radius, look) =>
  svg("circle", { cx: x * SCALE, cy: y * SCALE, r: radius * SCALE, class: look });
/** @type {(a: Position, b: Position, look: string) => SVGElement} */
const line = (a, b, look) =>
  svg("path", { d: `M${a.x * SCALE} ${a.y * SCALE}L${b.x * SCALE} ${b.y * SCALE}`, class: look });

/** @type {Panel} */
export function plane(parts, playground, { width, height }) {
  const [shapes, handles] = [svg("g", { class: "shapes" }), svg("g")];
  const columns = Array.from({ length: width - 1 }, (_, x) => `M${(x + 1) * SCALE} 0V${height * SCALE}`);
  const rows = Array.from({ length: height - 1 }, (_, y) => `M0 ${(y + 1) * SCALE}H${width * SCALE}`);
  parts.plane.setAttribute("viewBox", `0 0 ${width * SCALE} ${height * SCALE}`);
  parts.plane.replaceChildren(svg("path", { class: "grid", d: [...columns, ...rows].join("") }), shapes, handles);
  parts.star.setAttribute("points", STAR);
  const locate = (/** @type {MouseEvent} */ { clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(parts.plane.getScreenCTM().inverse());
    return { x: x / SCALE, y: y / SCALE };
  };
  const onPoint = (/** @type {Event} */ event) => event.composedPath().includes(handles);
  parts.plane.onpointerdown = (event) => onPoint(event) || playground.look({ selected: null });
  parts.plane.ondblclick = (event) => onPoint(event) || playground.add(locate(event));

  // Handles outlive a redraw, so that they keep the pointer and the keyboard's focus.
  const names = [...playground.data.limits.names];
  const nodes = names.map((name) => handle(playground, name, locate));
  return () => {
    for (const [i, node] of nodes.entries()) {
      const point = playground.point(names[i]);
      if (point) place(playground, point, node.parentNode ? node : handles.appendChild(node));
      else node.remove();
    }
    const { selected, hovered, explained } = playground.looking;
    const shown = playground.replies.check.conditions.filter(({ name, holds }) =>
      explained ? name === explained : playground.data.aboutConditions && !holds,
    );
    shapes.replaceChildren(
      ...playground.clusters.map((cluster) => margin(playground, cluster)),
      ...(explained ? [] : budget(playground, playground.point(hovered ?? selected))),
      ...shown.flatMap((condition, row) => witness(playground, condition, row)),
    );
  };
}

/** @type {(playground: Playground, name: string, locate: (event: MouseEvent) => Position) => SVGGElement} */
function handle(playground, name, locate) {
  const node = svg(
    "g",
    { class: "point", tabindex: 0, role: "button", "data-name": name },
    svg("circle", { class: "grip", r: 16 }),
    svg("circle", { class: "picked", r: 16, pathLength: 1, transform: "rotate(90)" }),
    svg("circle", { class: "dot", r: 6.5 }),
    svg("polygon", { class: "star", points: STAR }),
    svg("text", { class: "label" }, name),
  );
  const point = () => playground.point(name);
  node.onpointerdown = (event) => {
    node.setPointerCapture(event.pointerId);
    const [dx, dy] = [point().x - locate(event).x, point().y - locate(event).y];
    node.onpointermove = (to) => playground.move(point(), { x: locate(to).x + dx, y: locate(to).y + dy });
    playground.look({ selected: name });
  };
  node.onlostpointercapture = () => (node.onpointermove = null);
  node.onpointerenter = () => playground.look({ hovered: name });
  node.onpointerleave = () => playground.look({ hovered: null });
  node.onfocus = () => playground.look({ selected: name });
  node.ondblclick = () => playground.toggleStar(point());
  node.onkeydown = (event) => {
    const [arrow, step] = [ARROWS[event.key], event.shiftKey ? 0.5 : 0.1];
    if (arrow) playground.move(point(), { x: point().x + arrow[0] * step, y: point().y + arrow[1] * step });
    else if (event.key === "Enter" || event.key === " ") playground.toggleStar(point());
    else if (event.key === "Delete" || event.key === "Backspace") playground.remove(point());
    else return;
    event.preventDefault();
  };
  return node;
}

/** @type {(playground: Playground, point: Point, node: SVGGElement) => void} */
function place(playground, point, node) {
  const cluster = playground.clusterOf(point);
  node.setAttribute("transform", `translate(${point.x * SCALE} ${point.y * SCALE})`);
  node.ariaLabel = `${point.star ? "Representative" : "Point"} ${point.name}`;
  node.style.color = cluster?.colour ?? "";
  node.classList.toggle("is-star", point.star);
  node.classList.toggle("is-selected", point.name === playground.looking.selected);
  // Part of a pick gets that part of a ring.
  const ring = playground.replies.check.outcome.rings[point.name] ?? 0;
  node.querySelector(".picked").setAttribute("stroke-dasharray", ring < 1 ? `${ring} 2` : "none");
  // A name sits on the far side from its spoke.
  const angle = cluster && !point.star ? Math.atan2(point.y - cluster.star.y, point.x - cluster.star.x) : -0.9;
  const away = ring ? 26 : 19;
  node.lastElementChild.setAttribute("transform", `translate(${away * Math.cos(angle)} ${away * Math.sin(angle)})`);
}

/** @type {(playground: Playground, at: Position, text: string, look?: string) => SVGElement} It stays inside. */
function caption({ data: { limits } }, { x, y }, text, look = "") {
  const inset = 0.08 * text.length;
  const place = { x: clamp(x, inset, limits.width - inset) * SCALE, y: clamp(y, 0.3, limits.height - 0.3) * SCALE };
  return svg("text", { ...place, class: `label caption ${look}` }, text);
}

/** @type {(playground: Playground, cluster: Playground["clusters"][number]) => SVGElement} */
function margin(playground, { star, members, size, colour, margin }) {
  const text = `margin ${+playground.lam.toFixed(1)} / ${size} = ${margin.toFixed(2)}`;
  // Over the disc and the names in it, or by the star when the disc is too large to tell whose.
  const near = members.filter(({ x, y }) => Math.abs(x - star.x) < 1.6 && star.y - y < margin + 0.6);
  const top = Math.min(star.y - (margin > 4 ? 1.5 : margin), ...near.map(({ y }) => y - 0.5));
  return svg(
    "g",
    { color: colour, "data-star": star.name },
    circle(star, margin, "margin"),
    ...members.map((member) => line(star, member, "spoke")),
    caption(playground, { x: star.x, y: top - 0.25 }, text),
  );
}

/** @type {(playground: Playground, point?: Point) => SVGElement[]} All that it pays: its spoke, and its share of λ. */
function budget(playground, point) {
  const { star, margin, colour } = playground.clusterOf(point) ?? {};
  if (!star || point.star) return [];
  const spoke = Math.hypot(star.x - point.x, star.y - point.y);
  const beyond = margin / (spoke || 1);
  const rim = { x: star.x + (star.x - point.x) * beyond, y: star.y + (star.y - point.y) * beyond };
  const shapes = [circle(point, spoke + margin, "budget"), line(point, star, "own"), line(star, rim, "share")];
  return [svg("g", { color: colour }, ...shapes)];
}

/**
 * The points behind a condition's tightest inequality, which is written on line `row` below them.
 * @type {(playground: Playground, condition: Condition, row: number) => SVGElement[]}
 */
function witness(playground, { name, holds, terms, involved }, row) {
  const points = involved.map((each) => playground.point(each));
  if (!points.length || !points.every(Boolean)) return [];
  const x = points.reduce((sum, { x }) => sum + x, 0) / points.length;
  const y = Math.max(...points.map(({ y }) => y)) + 0.85 + 0.42 * row;
  const [rival, point] = points;
  const shapes = [
    ...(name === "inter" ? budget(playground, point) : []),
    circle(rival, 0.34, "halo"),
    ...points.map((other) => line(rival, other, "rival")),
    caption(playground, { x, y }, terms.map(([value]) => value).join(" "), "inequality"),
  ];
  return [svg("g", { class: `witness ${holds ? "holds" : "broken"}` }, ...shapes)];
}
