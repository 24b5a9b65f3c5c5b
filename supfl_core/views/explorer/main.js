// The explorer. During a drag it shows frames of the λ path; where the pointer rests, it has the
// solver confirm. `data-state` says which is on screen: "path", "solving" or "confirmed".

import { Chart } from "../common/chart.js";
import { element, percent } from "../common/dom.js";
import { Player } from "../common/player.js";
import { segmentAt } from "../common/time.js";
import { chip, described, place } from "./drawing.js";
import { ClusterMap } from "./map.js";
import { ChosenCluster, Margins } from "./margins.js";
import { Slider } from "./slider.js";
import { Timeline } from "./timeline.js";

const [REST_MS, POLL_MS, GLIDE_MS] = [250, 1500, 450];
const NO_GOAL = /** @type {Link} */ ({ k: null, lam: null, min_length: null });
const NO_THEOREM = "Theorem 1 and its margins are about ADMM's problem, not about the model's steps.";
const CONSTRAINTS = ["pinned", "forbidden"];

export default class Explorer {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    /** @type {Part} */
    const part = (id) => root.querySelector(`#${id}`);
    this.part = part;
    this.host = host;
    /** @type {HTMLElement} */
    this.box = root.querySelector(".explorer");
    // Counts the user's requests, so that replies to earlier ones can be dropped.
    this.revision = this.solveMs = 0;
    /** @type {Promise<unknown>} */
    this.queue = Promise.resolve();
    /** @type {Ask} */
    this.ask = (name, args) => host.call(this.service, name, args);
    const shown = /** @type {Shown} */ ({ colourBy: "cluster" });
    this.shown = shown;

    this.player = new Player(host, part("video"), (time) => this.follow(time));
    /** @type {OnSegment} */
    this.pick = (segment) => this.player.seek(shown.scene.centres[segment]);
    this.timeline = new Timeline(part, shown, this.ask, (time, { shiftKey, altKey }) => {
      this.player.seek(time);
      if (shiftKey || altKey) this.toggle(shiftKey ? "pinned" : "forbidden");
    });
    this.map = new ClusterMap(part("map"), shown, this.pick);
    this.drawings = [
      this.timeline,
      this.map,
      new Margins(part("margins"), shown, this.pick),
      new ChosenCluster(part, shown, this.pick),
    ];
    this.figures = [part("curves"), part("picture")].map((plot) => new Chart(host, plot));
    this.slider = new Slider(part, {
      onMove: (lam, piece) => this.preview(lam, piece),
      onRest: (lam) => this.change({ ...NO_GOAL, lam }),
    });
    this.resized = new ResizeObserver(() => this.draw());
    for (const id of ["map", "cluster"]) this.resized.observe(part(id));
    this.listen();
  }

  listen() {
    const { part, shown } = this;
    this.leads = [...part("leads").querySelectorAll("button")];
    for (const button of this.leads) button.onclick = () => this.confirm({ lead: button.value });
    part("reset").onclick = () => this.confirm({ lead: shown.link.lead });
    part("k").onchange = () => this.change({ ...NO_GOAL, k: part("k").value });
    part("space").onchange = () => this.moveTo(part("space").value);
    part("epoch").oninput = () => this.moveTo(shown.scene.epochs[part("epoch").valueAsNumber]);
    part("play").onclick = () => this.play();
    part("projection").onchange = () => this.loadMap().catch(this.fail);
    part("colour").onchange = () => {
      shown.colourBy = part("colour").value;
      this.draw();
    };
    part("score-name").onchange = () => {
      this.draw();
      this.loadFigures().catch(this.fail);
    };
    part("path").ontoggle = () => this.loadFigures().catch(this.fail);
    part("copy").onclick = () => this.copy().catch(this.fail);
    for (const kind of CONSTRAINTS) part(kind).onclick = () => this.toggle(kind);
  }

  /** @param {{ service: string, source: string | null, offset: number, link: Link }} data */
  update({ service, source, offset, link }) {
    this.player.load(source, offset);
    const opened = service + JSON.stringify(link);
    if (opened === this.opened) {
      if (this.shown.link) this.host.address({ ...this.shown.link, segment: this.shown.segment });
      return;
    }
    /** @type {string} */
    this.opened = opened;
    /** @type {string} */
    this.service = service;
    this.request("open", link, (scene) => this.open(scene));
  }

  /** @param {Scene} scene */
  open(scene) {
    const { part, shown } = this;
    Object.assign(shown, { scene, frame: null, points: null, segment: null, time: null });
    /** @type {Record<number, string>} */
    this.images = {};
    /** @type {string | null} What the slider's path and the map are of. */
    this.pathOf = this.mapOf = null;
    this.player.resting = 0;
    this.box.classList.toggle("points", !scene.inTime);
    part("unfamiliar").textContent = scene.warning;
    part("k").max = String(scene.centres.length);
    part("epoch").max = String(scene.epochs.length - 1);
    part("colour").options[1].disabled = !scene.labels;
    if (!scene.labels && shown.colourBy === "step") shown.colourBy = part("colour").value = "cluster";
    const scores = Object.keys(scene.frame.scores).filter((name) => scene.inTime || name !== "overlap_f1");
    part("scores").hidden = !scores.length;
    part("score-name").replaceChildren(
      ...scores.map((value) => element("option", { value, selected: value === "f1" }, scene.scoreTitles[value])),
    );
    part("legend").replaceChildren(
      ...scene.steps.map((step) => element("span", {}, chip(step), step.name === step.sign ? "" : step.name)),
    );
    this.timeline.open();
    this.map.open();
    this.host.address({ segment: scene.segment });
    const settled = this.settle(scene.frame);
    if (scene.segment !== null) this.pick(scene.segment);
    return settled;
  }

  // What the user asks for.

  /**
   * Requests go one at a time, so that the server's last answer is the one on screen.
   * @template {"open" | "answer"} Name
   * @param {Name} name
   * @param {Link} wanted
   * @param {(reply: Replies[Name]) => Promise<void>} then
   */
  request(name, wanted, then) {
    const revision = ++this.revision;
    clearTimeout(this.resting);
    this.box.dataset.state = "solving";
    const given = Object.entries(wanted).filter(([, value]) => value !== null);
    const link = Object.fromEntries(given.map(([key, value]) => [key, String(value)]));
    const reply = this.queue.then(() => (revision === this.revision ? this.ask(name, { link }) : null));
    this.queue = reply.catch(() => {});
    return reply.then((result) => revision === this.revision && then(result)).catch(this.fail);
  }

  /** @param {Link} link */
  confirm(link) {
    const began = performance.now();
    // A change that comes before the reply builds on this one.
    this.wanted = link;
    return this.request("answer", link, (frame) => {
      this.solveMs = performance.now() - began;
      return this.settle(frame);
    });
  }

  /** @param {Link} changes */
  change(changes) {
    return this.confirm({ ...this.wanted, ...changes });
  }

  /**
   * @param {number} lam
   * @param {Piece} piece
   */
  preview(lam, piece) {
    this.revision += 1;
    clearTimeout(this.resting);
    // Where solving is slow, a brief pause should not tie the solver up.
    this.resting = setTimeout(() => this.change({ ...NO_GOAL, lam }), Math.max(REST_MS, this.solveMs));
    this.say("From the λ path…");
    this.show(piece, this.shown.link.lead ? null : lam);
    this.box.dataset.state = "path";
    this.draw();
  }

  /** @param {string} kind */
  toggle(kind) {
    const segment = String(this.shown.segment);
    const lists = CONSTRAINTS.map((name) => {
      const before = this.shown.link[name]?.split("-") ?? [];
      const added = name === kind && !before.includes(segment) ? [segment] : [];
      return [name, [...before.filter((each) => each !== segment), ...added].join("-") || null];
    });
    this.change(Object.fromEntries(lists));
  }

  /**
   * A λ means something else in another embedding, so it is the number of picks that stays.
   * @param {string | number} space
   */
  moveTo(space) {
    return this.change({ ...NO_GOAL, k: this.shown.frame.k, space });
  }

  // Any other request ends the playing, and so does a second press.
  async play() {
    this.playing = !this.playing;
    if (!this.playing) return;
    this.part("play").textContent = "■ Stop";
    for (const epoch of this.shown.scene.epochs) {
      const revision = this.revision + 1;
      await this.moveTo(epoch);
      if (!this.playing || revision !== this.revision || this.box.dataset.state === "failed") break;
    }
    this.playing = false;
    this.part("play").textContent = "▶ Epochs";
    this.loadPath().catch(this.fail);
  }

  /** @param {number} time */
  follow(time) {
    const { shown } = this;
    if (!shown.frame) return;
    shown.time = time;
    this.timeline.placePlayhead();
    const segment = segmentAt(shown.scene.edges, time);
    // Browsers limit how often a page may change its address, so playing does not.
    if (this.player.video.paused) this.host.address({ segment });
    if (segment === shown.segment) return;
    shown.segment = segment;
    this.draw();
  }

  // The code is shown too, since a page that is served without HTTPS has no clipboard.
  async copy() {
    await this.queue;
    const code = await this.ask("code", { segment: this.shown.segment });
    this.part("code").textContent = code;
    const copied = await navigator.clipboard?.writeText(code).then(
      () => true,
      () => false,
    );
    this.part("copy-status").textContent = copied ? "Copied. Paste it into a notebook." : "Copy this into a notebook.";
    this.part("copied").hidden = false;
  }

  // What the service answers.

  /**
   * Shows the solver's answer, and then all that follows it.
   * @param {SolvedFrame} frame
   */
  async settle(frame) {
    const { part, shown, revision } = this;
    const before = { ...shown };
    const { link, reasons } = frame;
    this.wanted = shown.link = link;
    shown.reasons = reasons;
    this.host.address(link);
    this.say(frame.status);
    part("warning").textContent = frame.warning ?? "";
    part("copied").hidden = true;
    this.setControls();
    this.slider.set(frame.lam, frame.k);
    this.show(frame, frame.marginLam);
    // The scale holds during a drag, so that the margins are seen to move.
    shown.reach = Math.max(...shown.distance, Math.min(...(shown.margins ?? [0]))) * 1.05 || 1;
    const moves = this.mapOf !== String(link.space);
    if (!this.playing) this.loadPath().catch(this.fail);
    if (!moves || !before.points) this.draw();
    if (!moves) this.box.dataset.state = "confirmed";

    const [theorem] = await Promise.all([this.ask("theorem"), moves && this.loadMap(before)]);
    if (revision !== this.revision) return;
    shown.theorem = theorem;
    part("verdict").textContent = theorem?.verdict ?? NO_THEOREM;
    Object.assign(part("verdict"), { className: theorem?.holds ? "holds" : "", ariaBusy: "false" });
    this.box.dataset.state = "confirmed";
    this.draw();
    if (!this.playing) await Promise.all([this.loadPictures(), this.loadFigures()]);
  }

  /**
   * @param {Frame} frame
   * @param {number | null} lam The λ of the margins, if there are any.
   */
  show(frame, lam) {
    const { stride } = this.shown.scene;
    /** @type {number[]} */
    const owners = Array(frame.distance.length);
    for (const [first, end, pick] of frame.runs) owners.fill(pick, Math.ceil(first / stride), Math.ceil(end / stride));
    const members = frame.picks.map(() => /** @type {number[]} */ ([]));
    for (const [j, pick] of owners.entries()) members[pick]?.push(j);
    const distance = frame.distance.map((far) => far * frame.unit);
    const margins = lam === null ? null : frame.picks.map(({ size }) => lam / size);
    Object.assign(this.shown, { frame, lam, owners, members, distance, margins, theorem: null });
    this.part("k").value = String(frame.k);
    this.part("verdict").ariaBusy = "true";
  }

  async loadPath() {
    const { link, reasons } = this.shown;
    const pathOf = JSON.stringify([this.opened, { ...link, ...NO_GOAL }]);
    if (pathOf === this.pathOf) return;
    this.pathOf = pathOf;
    this.slider.setPath(null);
    const pieces = reasons.lam ? null : await this.ask("path");
    if (pathOf === this.pathOf) this.slider.setPath(pieces);
  }

  /**
   * Points and margins glide from where they were `before`, so that the eye can follow them.
   * @param {Shown} before
   */
  async loadMap(before = { ...this.shown }) {
    const { shown } = this;
    clearTimeout(this.polling);
    const mine = this.ask("map", { umap: this.part("projection").value === "UMAP" });
    /** @type {Promise<Points>} */
    this.mapRequest = mine;
    this.mapOf = String(shown.link.space);
    const points = await mine;
    if (mine !== this.mapRequest) return;
    this.part("map").dataset.projection = points.projection;
    if (points.waiting) this.polling = setTimeout(() => this.loadMap().catch(this.fail), POLL_MS);
    const after = { ...shown, points };
    const still = !before.points || String(before.points.x) === String(points.x);
    for (let share = 0, began = performance.now(); share < 1 && !still && after.frame === shown.frame; ) {
      share = Math.min((performance.now() - began) / GLIDE_MS, 1);
      /** @type {(from: number[] | null, to: number[] | null) => number[] | null} */
      const blend = (from, to) =>
        to && from?.length === to.length ? to.map((end, j) => end + (1 - share) * (from[j] - end)) : to;
      shown.points = { ...points, x: blend(before.points.x, points.x), y: blend(before.points.y, points.y) };
      shown.distance = blend(before.distance, after.distance);
      shown.margins = blend(before.margins, after.margins);
      [shown.reach] = blend([before.reach], [after.reach]);
      this.draw();
      await new Promise((wake) => setTimeout(wake, 16));
    }
    if (mine !== this.mapRequest) return;
    shown.points = points;
    this.draw();
  }

  async loadPictures() {
    const { scene, frame } = this.shown;
    const { images } = this;
    const picks = scene.hasPictures ? frame.picks : [];
    // The service sends only so many pictures at a time.
    const missing = () => picks.map(({ segment }) => segment).filter((segment) => !images[segment]);
    while (missing().length) {
      Object.assign(images, await this.ask("thumbnails", { segments: missing() }));
      if (frame !== this.shown.frame) return;
    }
    const cards = picks.map((pick) =>
      element(
        "button",
        { onclick: () => this.pick(pick.segment), title: pick.name },
        element("img", { alt: "", src: images[pick.segment] }),
        element("div", {}, chip(pick), pick.name),
        element("div", { className: "faint" }, [place(scene, pick.segment), pick.sure].filter(Boolean).join(" · ")),
      ),
    );
    this.part("picks").replaceChildren(...cards);
  }

  // Plotly is loaded only for these two, and only once they are opened.
  async loadFigures() {
    const { revision } = this;
    if (!this.part("path").open || this.part("path").hidden) return;
    const figures = await this.ask("figures", { score: this.part("score-name").value });
    if (revision === this.revision) await Promise.all(figures.map((figure, i) => this.figures[i].draw(figure)));
  }

  // What is on screen.

  setControls() {
    const { part } = this;
    const { scene, link, reasons } = this.shown;
    for (const button of this.leads) button.ariaPressed = String(button.value === (link.lead ?? "admm"));
    this.leads[1].disabled = "lead" in reasons;
    for (const name of ["lead", "lam", "pin"]) part(`why-${name}`).textContent = reasons[name] ?? "";
    part("reset").disabled = Object.entries(link).every(([name, value]) => name === "lead" || value === null);
    part("path").hidden = "lam" in reasons;
    const epoch = scene.epochs.indexOf(Number(link.space ?? NaN));
    part("space").value = epoch >= 0 ? "epoch" : (link.space ?? "learned");
    part("space").disabled = "space" in reasons;
    part("projection").disabled = epoch >= 0;
    part("play").disabled = part("epoch").hidden = "epoch" in reasons;
    part("epoch").valueAsNumber = epoch >= 0 ? epoch : scene.epochs.length;
    part("why-epoch").textContent = reasons.epoch ?? (epoch >= 0 ? `Epoch ${link.space}` : "The epoch kept");
    part("margins-title").textContent = link.lead ? "Distances within each step" : "Margins λ/|G|";
    part("margins-note").textContent = link.lead ? "" : "Click a cluster to see its points";
  }

  draw() {
    const { part, shown } = this;
    const { scene, frame, link, reasons, points, segment } = shown;
    if (!frame) return;
    shown.chosen = segment === null ? 0 : frame.runs.find(([, end]) => segment < end)[2];
    this.box.dataset.picks = String(frame.picks.map((pick) => pick.segment));

    const score = frame.scores[part("score-name").value];
    part("score").textContent = score === undefined ? "" : percent(score);
    const missed = frame.missed.length ? `No pick in: ${frame.missed.join(", ")}.` : "Every true step has a pick.";
    part("missed").textContent = scene.labels ? missed : "";
    const hint = "Click a segment anywhere. Drag to zoom, and double-click to zoom out.";
    part("segment").textContent = segment === null ? hint : `Segment ${segment} · ${described(scene, segment)}`;
    for (const kind of CONSTRAINTS) {
      const ariaPressed = Boolean(link[kind]?.split("-").includes(String(segment)));
      Object.assign(part(kind), { hidden: segment === null, disabled: "pin" in reasons, ariaPressed });
    }
    const notes = [
      shown.margins && "● within its margin, ○ outside it",
      points?.waiting
        ? "PCA until UMAP is ready"
        : points?.projection !== part("projection").value && points?.projection,
      scene.stride > 1 && `1 segment in ${scene.stride}`,
    ];
    part("map-note").textContent = notes.filter(Boolean).join(" · ");
    for (const drawing of this.drawings) drawing.draw();
  }

  /**
   * @param {string} message
   * @param {boolean} failed
   */
  say(message, failed = false) {
    Object.assign(this.part("status"), { textContent: message, className: failed ? "error" : "" });
  }

  /** @param {Error} error */
  fail = (error) => {
    this.wanted = this.shown.link;
    this.box.dataset.state = "failed";
    this.say(error.message, true);
  };

  destroy() {
    this.revision += 1;
    this.mapRequest = null;
    for (const timer of [this.resting, this.polling]) clearTimeout(timer);
    this.resized.disconnect();
    for (const figure of this.figures) figure.destroy();
  }
}
