// The explorer. During a drag it shows frames of the λ path; where the pointer rests, it has the
// solver confirm. `data-state` says which is on screen: "path", "solving" or "confirmed".

import { Chart } from "../common/chart.js";
import { Curves } from "../common/curves.js";
import { ClusterMap } from "./cluster_map.js";
import { Cursor } from "./cursor.js";
import { Preview } from "./preview.js";
import { Readout } from "./readout.js";
import { Slider } from "./slider.js";

const REST_MS = 250;
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

export default class Explorer {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    /** @type {Part} */
    this.part = (id) => root.querySelector(`#${id}`);
    /** @type {HTMLElement} */
    this.box = root.querySelector(".explorer");
    // Counts the user's requests, so that replies to earlier ones can be dropped.
    this.revision = 0;
    this.solveMs = 0;
    /** @type {Promise<unknown>} */
    this.queue = Promise.resolve();
    /** @type {Ask} */
    this.ask = (name, args) => host.call(this.service, name, args);
    /** @type {OnSegment} */
    const pick = (segment) => this.cursor.pick(segment);

    /** @type {Chart} */
    this.timeline = new Chart(host, this.part("timeline"), {
      onDrawn: () => {
        this.cursor.place();
        this.preview.show();
        this.alignSensor();
        this.followZoom();
      },
    });
    this.sensor = new Curves(this.part("sensor"), this.part("channels"), (channels) => this.ask("curves", channels));
    this.part("sensor").onclick = (event) => this.cursor.player.seek(this.timeline.xAt(event) ?? 0);
    this.preview = new Preview(this.part("preview"), this.timeline);
    this.picture = new Chart(host, this.part("picture"), { onDrawn: () => this.placeRules() });
    this.curves = new Chart(host, this.part("curves"), { onDrawn: () => this.placeRules() });
    /** @type {ClusterMap[]} */
    this.maps = ["main", "raw"].map((id) => new ClusterMap(host, this.part(id), this.ask, pick));
    this.readout = new Readout(this.part, this.ask, pick);
    this.cursor = new Cursor(host, this.part, this.timeline, this.maps, (wanted) => this.constrain(wanted));
    this.slider = new Slider(this.part, {
      onMove: (lam, piece) => this.showPiece(lam, piece),
      onRest: (lam) => this.confirm({ lam }),
    });
    this.part("k").onchange = () => this.confirm({ k: Number(this.part("k").value) });
    this.part("colour").onchange = this.part("projection").onchange = () => this.loadMaps();
    this.leadButtons = [...this.part("leads").querySelectorAll("button")];
    for (const button of this.leadButtons) {
      button.onclick = () =>
        this.reopen({ ...this.link, lead: button.dataset.lead, k: this.part("k").value, lam: null });
    }
    this.part("own").onclick = () => this.reopen({});
    this.part("copy").onclick = () => this.copy().catch((error) => this.fail(error));
    this.host = host;
    host.plotly(); // It loads while the first answer is solved.
  }

  /** @param {{ service: string, source: string | null, offset: number, link: Link }} data */
  update({ service, source, offset, link }) {
    this.cursor.player.load(source, offset);
    if (service !== this.service) this.cursor.player.resting = 0;
    this.part("screen").hidden = !source;
    const opened = service + JSON.stringify(link);
    if (opened === this.opened) {
      if (this.link) this.host.address({ ...this.link, segment: this.cursor.segment });
      return;
    }
    /** @type {string} */
    this.opened = opened;
    /** @type {string} */
    this.service = service;
    this.open(link);
  }

  /**
   * Opens another link, and stays on the segment.
   * @param {Link} link
   */
  reopen(link) {
    const given = Object.entries({ ...link, segment: this.cursor.segment ?? null }).filter(
      ([, value]) => value !== null,
    );
    this.open(Object.fromEntries(given.map(([name, value]) => [name, String(value)])));
  }

  /** @param {Link} link */
  open(link) {
    this.slider.setPath(null);
    this.pathRequest = null;
    /** @type {Link | null} */
    this.link = null;
    this.drawn = null;
    this.part("k").disabled = true;
    return this.request("open", { link }, async (scene) => {
      this.scene = scene;
      this.zoom = String([0, Math.round(scene.edges.at(-1))]);
      Object.assign(this.part("k"), { max: scene.centres.length, disabled: false });
      this.box.classList.toggle("points", !scene.inTime);
      if (!scene.inTime) this.nameRows();
      this.part("leads").hidden = scene.leads.length < 2;
      this.part("colour").options[1].disabled = !scene.labels;
      for (const button of this.leadButtons) button.ariaPressed = String(button.dataset.lead === scene.lead);
      const learned = scene.spaces.includes("raw");
      this.maps[0].reset(learned ? "Learned" : "Raw features");
      this.maps[1].reset(learned ? "Raw features" : null);
      this.readout.open(scene);
      this.sensor.open(scene.curves);
      scene.timeline.layout.uirevision = this.service;
      this.timeline.figure = scene.timeline;
      this.cursor.open(scene);
      this.slider.set(scene.frame.lam, scene.frame.k);
      this.loadMaps();
      this.loadPath();
      await this.settle(scene.frame);
    });
  }

  // On a long recording, ADMM and the maps are about the stretch that the timeline is zoomed to.
  followZoom() {
    const axis = this.timeline.axis("x");
    if (!this.scene?.long || !axis || !["confirmed", "failed"].includes(this.box.dataset.state)) return;
    const [start, end] = [axis.start, axis.start + axis.length].map(axis.toValue);
    const zoom = String([start, end].map(Math.round));
    if (zoom === this.zoom) return;
    /** @type {string} */
    this.zoom = zoom;
    for (const map of this.maps) map.reset(map.title);
    // It joins the queue itself, since a later request must not take its place.
    const reply = this.queue.then(() => this.ask("zoom", { start, end }));
    this.queue = reply.catch(() => {});
    const revision = ++this.revision;
    this.box.dataset.state = "solving";
    reply
      .then((frame) => {
        this.loadMaps();
        return revision === this.revision && this.settle(frame);
      })
      .catch((error) => this.fail(error));
  }

  nameRows() {
    const [, label, order] = this.part("colour").options;
    [label.text, order.text] = ["label", "row"];
  }

  // The code is shown too, since a page that is served without HTTPS has no clipboard.
  async copy() {
    await this.queue;
    const code = await this.ask("code", { segment: this.cursor.segment ?? null });
    this.part("code").textContent = code;
    const copied = await navigator.clipboard?.writeText(code).then(
      () => true,
      () => false,
    );
    this.part("copy-status").textContent = copied ? "Copied. Paste it into a notebook." : "Copy this into a notebook.";
    this.part("copied").hidden = false;
  }

  loadMaps() {
    const [colour, umap] = [this.part("colour").value, this.part("projection").value === "UMAP"];
    for (const map of this.maps) map.load(colour, umap).catch((error) => this.fail(error));
  }

  async loadPath() {
    const mine = this.ask("path");
    this.pathRequest = mine;
    const path = await mine.catch((error) => this.fail(error));
    if (!path || mine !== this.pathRequest) return;
    this.slider.setPath(path.pieces);
    await this.picture.draw(path.picture);
    await this.curves.draw(path.curves);
  }

  /**
   * @param {number} lam
   * @param {Piece} piece
   */
  showPiece(lam, piece) {
    this.revision += 1;
    clearTimeout(this.resting);
    // Where solving is slow, a brief pause should not tie the solver up.
    this.resting = setTimeout(() => this.confirm({ lam }), Math.max(REST_MS, this.solveMs));
    this.readout.say("From the λ path…");
    this.show(piece, this.scene.lead === "admm" ? lam : undefined, "path");
  }

  /**
   * @param {Goal} goal
   * @param {Constraints} constraints
   * @param {() => void} accepted
   */
  confirm(goal, constraints = this.cursor.constraints, accepted = () => {}) {
    const began = performance.now();
    return this.request("answer", { goal, ...constraints }, async (frame) => {
      this.solveMs = performance.now() - began;
      accepted();
      if ("k" in goal) this.slider.set(frame.lam, frame.k);
      await this.settle(frame);
    });
  }

  /** @param {Constraints} constraints */
  constrain(constraints) {
    this.slider.input.disabled = true;
    const byCount = this.slider.lam === null || this.link?.k;
    const goal = byCount ? { k: Number(this.part("k").value) } : { lam: this.slider.lam };
    const done = this.confirm(goal, constraints, () => {
      this.cursor.constrain(constraints);
      this.slider.setPath(null);
      this.loadPath();
    });
    done.then(() => this.slider.enable());
  }

  /**
   * Requests go one at a time, so that the server's last answer is the one on screen.
   * @template {"open" | "answer"} Name
   * @param {Name} name
   * @param {object} args
   * @param {(reply: Replies[Name]) => Promise<void>} then
   */
  request(name, args, then) {
    const revision = ++this.revision;
    clearTimeout(this.resting);
    this.box.dataset.state = "solving";
    const reply = this.queue.then(() => (revision === this.revision ? this.ask(name, args) : null));
    this.queue = reply.catch(() => {});
    return reply.then((result) => revision === this.revision && then(result)).catch((error) => this.fail(error));
  }

  /** @param {SolvedFrame} frame */
  async settle(frame) {
    const revision = this.revision;
    this.link = frame.link;
    this.part("copied").hidden = true;
    this.host.address(frame.link);
    this.part("own").ariaPressed = String(Object.values(frame.link).every((value) => value === null));
    this.part("subject").textContent = frame.subject;
    this.readout.say(frame.proof);
    await this.show(frame, undefined, "confirmed");
    this.followZoom();
    if (revision !== this.revision) return;
    const [details] = await Promise.all([this.ask("details"), this.readout.picks(frame)]);
    if (revision !== this.revision) return;
    this.readout.details(details);
    if (details.raw) await this.maps[1].show(details.raw);
  }

  /**
   * The timeline goes first, and the map only if no newer frame has come by the next paint.
   * @param {Frame} frame
   * @param {number | undefined} lam
   * @param {string} state
   */
  async show(frame, lam, state) {
    const revision = this.revision;
    this.part("k").value = String(frame.k);
    this.readout.scores(frame);
    this.placeRules();
    if (state === "path") this.preview.show(frame.timeline);
    else await this.drawTimeline(frame.timeline, revision);
    if (revision !== this.revision) return;
    Object.assign(this.box.dataset, { state, picks: frame.picks });
    await painted();
    if (revision === this.revision && frame.map) await this.maps[0].show(frame.map, lam);
  }

  /**
   * @param {TraceChanges} changes
   * @param {number} revision
   */
  async drawTimeline(changes, revision) {
    const drawn = JSON.stringify(changes);
    if (drawn !== this.drawn) await this.timeline.patch(changes);
    /** @type {string} */
    this.drawn = drawn;
    if (revision === this.revision) this.preview.show(null);
  }

  alignSensor() {
    const { start, length, toValue } = this.timeline.axis("x");
    this.part("sensor").style.cssText = `margin-left: ${start}px; width: ${length}px`;
    this.sensor.span(toValue(start), toValue(start + length));
  }

  // Marks the slider's λ on the two figures of the path.
  placeRules() {
    const [level, upright] = [this.part("picture-rule"), this.part("curves-rule")];
    const { lam } = this.slider;
    const [y, x] = lam ? [this.picture.pixel("y", lam), this.curves.pixel("x", lam)] : [null, null];
    [level.hidden, upright.hidden] = [y === null, x === null];
    if (y !== null) {
      const { start: left, length: width } = this.picture.axis("x");
      level.style.cssText = `top: ${y}px; left: ${left}px; width: ${width}px`;
    }
    if (x !== null) {
      const { start: top, length: height } = this.curves.axis("y");
      upright.style.cssText = `left: ${x}px; top: ${top}px; height: ${height}px`;
    }
  }

  /** @param {Error} error */
  fail(error) {
    this.box.dataset.state = "failed";
    this.readout.say(error.message, true);
  }

  destroy() {
    this.revision += 1;
    clearTimeout(this.resting);
    for (const view of [this.timeline, this.picture, this.curves, ...this.maps]) view.destroy();
  }
}
