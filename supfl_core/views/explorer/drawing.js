// What the explorer's drawings share. Each draws itself anew, in pixels, from the one `Shown`.

import { element, svg } from "../common/dom.js";
import { timestamp } from "../common/time.js";

export const GREY = "#A3A9B3";
const DRAG = 5; // Pixels. A shorter move is a click.

/**
 * @param {number} x
 * @param {number} y
 * @param {string} words
 * @param {string} look Its classes.
 */
export const text = (x, y, words, look = "") => svg("text", { x, y, class: look }, words);

/**
 * A rectangle and a circle as parts of a path, so that thousands of them take one node.
 * @type {(x: number, y: number, width: number, height: number) => string}
 */
export const box = (x, y, width, height) =>
  `M${x.toFixed(1)} ${y.toFixed(1)}h${width.toFixed(1)}v${height}h${-width.toFixed(1)}z`;
/** @type {(x: number, y: number, r: number) => string} */
export const circle = (x, y, r) =>
  `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/**
 * Dots in one colour: filled within their margin, and hollow outside it.
 * @param {string} colour
 * @param {{ d: string, outside: boolean }[]} shapes
 */
export function dots(colour, shapes) {
  return [true, false].map((outside) => {
    const d = shapes.map((shape) => (shape.outside === outside ? shape.d : "")).join("");
    return svg("path", { d, stroke: colour, fill: outside ? "none" : colour, class: outside ? "outside" : "inside" });
  });
}

/**
 * A pick, with its step's number where there is room. A small one has that above it.
 * @param {Shown} shown
 * @param {number} i
 * @param {Spot} spot
 * @param {boolean} small
 */
export function diamond({ frame, chosen }, i, spot, small = false) {
  const [pick, crowded] = [frame.picks[i], frame.picks.length > 45];
  const r = small || crowded ? 6.5 : 11.5;
  return svg(
    "g",
    { class: i === chosen ? "pick chosen" : "pick", transform: `translate(${spot})`, "data-segment": pick.segment },
    svg("path", { d: `M0 ${-r}L${r} 0L0 ${r}L${-r} 0z`, fill: pick.colour }),
    !crowded && svg("text", small ? { y: -15, class: "halo" } : { style: `color: ${pick.ink}` }, pick.sign),
  );
}

/** @param {Badge} badge */
export function chip({ sign, colour, ink }) {
  const made = element("span", { className: "chip" }, sign);
  made.style.cssText = `background: ${colour}; color: ${ink}`;
  return made;
}

/**
 * A segment's time, or a point's row.
 * @param {Scene} scene
 * @param {number} segment
 */
export const place = (scene, segment) => (scene.inTime ? timestamp(scene.centres[segment]) : `row ${segment}`);

/**
 * @param {Scene} scene
 * @param {number} segment
 */
export const described = (scene, segment) =>
  place(scene, segment) + (scene.labels ? ` · ${scene.labels[segment]}` : "");

/**
 * Has a drawing follow the pointer: a tooltip, a click, a drag to zoom in, and a double click to zoom out.
 * @param {SVGSVGElement} drawing
 * @param {Pointing} listeners
 */
export function pointing(drawing, { hover, click, zoom }) {
  const band = svg("path", { class: "band" });
  /** @type {Spot | null} */
  let start = null;
  /** @type {(event: MouseEvent) => Spot} */
  const spot = ({ clientX, clientY }) => {
    const { left, top } = drawing.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const dragged = (/** @type {Spot} */ [x, y]) => Math.hypot(x - start[0], y - start[1]) > DRAG;
  drawing.onpointerdown = (event) => {
    start = event.button === 0 ? spot(event) : null;
    drawing.setPointerCapture(event.pointerId);
  };
  drawing.onpointermove = (event) => {
    const [x, y] = spot(event);
    drawing.parentElement.title = hover(x, y);
    if (!start || !zoom || !dragged([x, y])) return;
    const [top, height] = drawing.id === "map" ? [start[1], y - start[1]] : [0, drawing.clientHeight];
    drawing.appendChild(band).setAttribute("d", box(start[0], top, x - start[0], height));
  };
  drawing.onpointerup = (event) => {
    if (start && dragged(spot(event))) zoom?.([start, spot(event)]);
    else if (start) click(...start, event);
  };
  drawing.onlostpointercapture = () => {
    start = null;
    band.remove();
  };
  drawing.onpointerleave = () => drawing.parentElement.removeAttribute("title");
  drawing.ondblclick = () => zoom?.(null);
}
