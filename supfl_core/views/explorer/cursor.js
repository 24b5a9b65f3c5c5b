// The one segment that timeline, maps and player share, and the segments pinned or forbidden.

import { element } from "../common/dom.js";
import { Player } from "../common/player.js";
import { segmentAt, timestamp } from "../common/time.js";
import { rowName } from "./readout.js";

/** @type {Record<string, string>} */
const SIGNS = { pinned: "📌", forbidden: "⛔" };

export class Cursor {
  /**
   * `onConstrain` gets the constraints that the user asks for; `constrain` shows accepted ones.
   * @param {Host} host
   * @param {Part} part
   * @param {Chart} timeline
   * @param {ClusterMap[]} maps
   * @param {(wanted: Constraints) => void} onConstrain
   */
  constructor(host, part, timeline, maps, onConstrain) {
    this.host = host;
    this.part = part;
    this.timeline = timeline;
    this.maps = maps;
    this.onConstrain = onConstrain;
    this.player = new Player(host, part("video"), (time) => this.follow(time));
    this.hint = this.part("segment").textContent;
    this.part("pin").onclick = () => this.toggle("pinned");
    this.part("forbid").onclick = () => this.toggle("forbidden");
    this.part("release").onclick = () => onConstrain({ pinned: [], forbidden: [] });
    this.listenToTimeline();
  }

  listenToTimeline() {
    // Plotly covers the page while a button is down, so the release is heard on the window.
    this.timeline.element.addEventListener("pointerdown", (down) => {
      const released = (/** @type {PointerEvent} */ up) => {
        const time = Math.abs(up.clientX - down.clientX) < 4 ? this.timeline.xAt(down) : null;
        if (time === null || down.button !== 0) return;
        const hit = this.timeline.pickAt(down);
        this.player.seek(hit ? hit.trace.x[hit.index] : time);
        if (down.shiftKey || down.altKey) this.toggle(down.shiftKey ? "pinned" : "forbidden");
      };
      window.addEventListener("pointerup", released, { once: true });
    });
  }

  /** @param {Scene} scene */
  open(scene) {
    this.scene = scene;
    /** @type {number | null} */
    this.segment = this.time = null;
    this.player.resting = 0;
    for (const { map } of this.maps) map.light(null);
    this.constrain(scene.constraints);
    this.host.address({ segment: scene.segment });
    if (scene.segment !== null) this.pick(scene.segment);
  }

  /** @param {number} segment */
  pick(segment) {
    this.player.seek(this.scene.centres[segment]);
  }

  /** @param {number} time */
  follow(time) {
    if (!this.scene) return;
    this.time = time;
    this.placePlayhead();
    const segment = segmentAt(this.scene.edges, time);
    // Browsers limit how often a page may change its address, so playing does not.
    if (this.player.video.paused) this.host.address({ segment });
    if (segment === this.segment) return;
    this.segment = segment;
    for (const { map } of this.maps) map.light(segment);
    this.describe();
  }

  /** @param {keyof Constraints} kind */
  toggle(kind) {
    const others = (/** @type {number[]} */ segments) => segments.filter((segment) => segment !== this.segment);
    const wanted = { pinned: others(this.constraints.pinned), forbidden: others(this.constraints.forbidden) };
    if (!this.constraints[kind].includes(this.segment)) wanted[kind].push(this.segment);
    this.onConstrain(wanted);
  }

  /** @param {Constraints} constraints */
  constrain(constraints) {
    this.constraints = constraints;
    this.describe();
    this.place();
  }

  describe() {
    const { segment, scene } = this;
    const { pinned, forbidden } = this.constraints;
    const chosen = segment !== null;
    const step = scene.labels ? ` · ${scene.labels[segment]}` : "";
    let text = chosen ? `Segment ${segment} · ${timestamp(scene.centres[segment])}${step}` : this.hint;
    if (!scene.inTime) text = chosen ? rowName(scene, segment) : "Click a point to pin or forbid it.";
    Object.assign(this.part("segment"), { textContent: text, className: chosen ? "" : "faint" });
    for (const [id, segments] of Object.entries({ pin: pinned, forbid: forbidden })) {
      Object.assign(this.part(id), { hidden: !chosen, ariaPressed: segments.includes(segment) });
    }
    Object.assign(this.part("release"), {
      hidden: pinned.length + forbidden.length === 0,
      textContent: `Clear ${pinned.length} pinned, ${forbidden.length} forbidden`,
    });
  }

  // Puts the playhead and the signs where they belong, after the timeline was drawn or zoomed.
  place() {
    if (!this.scene) return;
    this.placePlayhead();
    const signs = Object.entries(this.constraints).flatMap(([kind, segments]) =>
      segments.map((segment) => {
        const x = this.timeline.pixel("x", this.scene.centres[segment]);
        const sign = element("span", { hidden: x === null }, SIGNS[kind]);
        sign.style.left = `${x - 1}px`;
        return sign;
      }),
    );
    this.part("flags").replaceChildren(...signs);
  }

  placePlayhead() {
    const x = this.time === null ? null : this.timeline.pixel("x", this.time);
    this.part("playhead").hidden = x === null;
    this.part("playhead").style.transform = `translateX(${x}px)`;
  }
}
