// The explorer. During a drag it shows frames of the λ path; where the pointer rests, it has the
// solver confirm. `data-state` says which is on screen: "path", "solving" or "confirmed".

import { Chart } from "../common/chart.js";
import { Curves } from "../common/curves.js";
import { element, partsOf, percent } from "../common/dom.js";
import { Drawing } from "../common/drawing.js";
import { Player } from "../common/player.js";
import { segmentAt } from "../common/time.js";
import { cluster, HEAD, joined, LEAST_ROW, map, pickOf, place, rows, timeline, tooltip } from "./pictures.js";
import { drawSlider, readSlider, writeLam } from "./slider.js";

const [REST_MS, POLL_MS, GLIDE_MS] = [250, 1500, 450];
const NO_GOAL = /** @type {Link} */ ({ k: null, lam: null, min_length: null });
const NO_THEOREM = "Theorem 1 and its margins are about ADMM's problem, not about the model's steps.";
const CONSTRAINTS = ["pinned", "forbidden"];

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export default class Explorer {
  shown = /** @type {Shown} */ ({});
  /** @type {Shown | null} What the pictures show, which lags behind `shown` while the points glide. */
  drawn = null;
  /** @type {Record<string, string>} For each call that follows an answer, what it was last made for. */
  loaded = {};
  /** Counts the user's requests, so that replies to earlier ones can be dropped. */
  revision = 0;
  solveMs = 0;
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();

  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    /** @type {ExplorerParts} */
    const parts = partsOf(root);
    const { shown } = this;
    this.parts = parts;
    this.host = host;
    this.player = new Player(host, parts.video, (time) => this.follow(time));
    this.sensor = new Curves(parts.sensor, parts.channels, (choice) => this.ask("curves", { choice }));
    this.figures = [parts.curves, parts.picture].map((plot) => new Chart(host, plot));

    /** @type {Pointing} */
    const pointing = {
      words: (time) => tooltip(this.drawn, time),
      click: (time, { shiftKey, altKey }) => {
        this.player.seek(time);
        if (shiftKey || altKey) this.toggle(shiftKey ? "pinned" : "forbidden");
      },
    };
    /** @type {Painter} The curves and the playhead share the timeline's axis. */
    const lanes = (drawn, axis) => {
      this.sensor.span(axis.value(0), axis.value(axis.width));
      this.placePlayhead();
      return timeline(drawn, axis);
    };
    this.drawings = Object.entries({ timeline: lanes, map, margins: rows, cluster }).map(
      ([id, paint]) => new Drawing(root.querySelector(`#${id}`), (on) => this.drawn && paint(this.drawn, on), pointing),
    );
    this.axis = this.drawings[0];
    parts.sensor.onclick = (event) => pointing.click(this.axis.value(this.axis.spot(event)[0]), event);

    for (const lead of ["admm", "intervals"]) parts[lead].onclick = () => this.confirm({ lead });
    for (const kind of CONSTRAINTS) parts[kind].onclick = () => this.toggle(kind);
    parts.lam.oninput = () => this.preview(...readSlider(parts.lam, this.pieces));
    parts.lam.onchange = () => this.change({ ...NO_GOAL, lam: parts.lam.dataset.lam });
    parts.reset.onclick = () => this.confirm({ lead: shown.link.lead });
    parts.k.onchange = () => this.change({ ...NO_GOAL, k: parts.k.value });
    parts.space.onchange = () => this.moveTo(parts.space.value);
    parts.epoch.oninput = () => this.moveTo(shown.scene.epochs[parts.epoch.valueAsNumber]);
    parts.play.onclick = () => this.play();
    parts.projection.onchange = () => this.loadMap();
    parts.colour.onchange = () => this.draw();
    parts.scoreName.onchange = parts.path.ontoggle = () => {
      this.draw();
      this.loadFigures();
    };
    parts.copy.onclick = () => this.copy().catch(this.fail);
  }

  /** @param {{ service: string, source: string | null, offset: number, link: Link | null, revision?: number }} data */
  update({ service, source, offset, link, revision }) {
    this.player.load(source, offset);
    const opened = JSON.stringify([service, link, revision]);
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
    const { parts } = this;
    Object.assign(this.shown, { scene, points: null, segment: null, time: null });
    /** @type {Record<number, string>} */
    this.images = {};
    this.loaded = {};
    this.drawn = this.glide = null;
    this.player.resting = 0;
    for (const drawing of this.drawings) drawing.reset(drawing === this.axis ? scene.edges.at(-1) : 1);
    this.sensor.open(scene.curves);
    parts.explorer.classList.toggle("points", !scene.inTime);
    parts.unfamiliar.textContent = scene.warning;
    parts.truthTitle.textContent = scene.truth.length ? "True steps" : scene.marks.length ? "Marks" : "";
    parts.k.max = String(scene.centres.length);
    parts.epoch.max = String(scene.epochs.length - 1);
    parts.colour.options[1].disabled = !scene.labels;
    if (!scene.labels && parts.colour.value === "step") parts.colour.value = "cluster";
    const scores = Object.keys(scene.frame.scores).filter((name) => scene.inTime || name !== "overlap_f1");
    parts.scores.hidden = !scores.length;
    parts.scoreName.replaceChildren(
      ...scores.map((value) => element("option", { value, selected: value === "f1" }, scene.scoreTitles[value])),
    );
    parts.legend.replaceChildren(
      ...scene.steps.map((step) => element("span", {}, chip(step), step.name === step.sign ? "" : step.name)),
    );
    this.host.address({ segment: scene.segment });
    const settled = this.settle(scene.frame);
    if (scene.segment !== null) this.player.seek(scene.centres[scene.segment]);
    return settled;
  }

  // What the user asks for.

  /** @type {<Name extends keyof Replies>(name: Name, args?: object) => Promise<Replies[Name]>} */
  ask = (name, args) => this.host.call(this.service, name, args);

  /**
   * Requests go one at a time, so that the server's last answer is the one on screen.
   * @template {"open" | "answer"} Name
   * @param {Name} name
   * @param {Link | null} link
   * @param {(reply: Replies[Name]) => Promise<void>} then
   */
  request(name, link, then) {
    const revision = this.begin("solving");
    const reply = this.queue.then(() => (revision === this.revision ? this.ask(name, { link }) : null));
    this.queue = reply.catch(() => {});
    return reply.then((result) => revision === this.revision && then(result)).catch(this.fail);
  }

  /** @param {string} state Whatever was asked for until now is out of date. */
  begin(state) {
    clearTimeout(this.resting);
    this.parts.explorer.dataset.state = state;
    return ++this.revision;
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

  /** @type {(lam: number, piece: Piece) => void} */
  preview(lam, piece) {
    this.begin("path");
    // Where solving is slow, a brief pause should not tie the solver up.
    this.resting = setTimeout(() => this.change({ ...NO_GOAL, lam }), Math.max(REST_MS, this.solveMs));
    writeLam(this.parts, lam);
    this.show(piece, this.shown.link.lead ? null : lam, "From the λ path…");
    this.draw();
  }

  /** @param {string} kind */
  toggle(kind) {
    const segment = String(this.shown.segment);
    const lists = CONSTRAINTS.map((name) => {
      const before = this.shown.link[name]?.split("-") ?? [];
      const added = name === kind && !before.includes(segment) ? [segment] : [];
      return [name, [...before.filter((each) => each !== segment), ...added].join("-")];
    });
    this.change(Object.fromEntries(lists));
  }

  /** @param {string | number} space A λ means something else there, so it is the number of picks that stays. */
  moveTo(space) {
    return this.change({ ...NO_GOAL, k: this.shown.frame.k, space });
  }

  // Any other request ends the playing, and so does a second press.
  async play() {
    this.playing = !this.playing;
    if (!this.playing) return;
    this.parts.play.textContent = "■ Stop";
    for (const epoch of this.shown.scene.epochs) {
      const revision = this.revision + 1;
      await this.moveTo(epoch);
      await sleep(GLIDE_MS);
      if (!this.playing || revision !== this.revision || this.parts.explorer.dataset.state === "failed") break;
    }
    this.playing = false;
    this.parts.play.textContent = "▶ Epochs";
    this.loadPath();
  }

  /** @param {number} time */
  follow(time) {
    const { shown } = this;
    if (!shown.frame) return;
    shown.time = time;
    this.placePlayhead();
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
    this.parts.code.textContent = code;
    const done = () => "Copied. Paste it into a notebook.";
    const status = await navigator.clipboard?.writeText(code).then(done, () => "");
    this.parts.copyStatus.textContent = status || "Copy this into a notebook.";
    this.parts.copied.hidden = false;
  }

  // What the service answers.

  /** @param {SolvedFrame} frame The solver's answer. It is shown, and then all that follows it. */
  async settle(frame) {
    const { parts, shown, revision } = this;
    const { link, reasons } = frame;
    const moves = shown.points && link.space !== shown.link.space;
    this.wanted = link;
    Object.assign(shown, { link, reasons });
    this.host.address(link);
    parts.warning.textContent = frame.warning ?? "";
    parts.copied.hidden = true;
    this.setControls();
    this.answer = frame;
    drawSlider(parts, this.pieces, frame);
    this.show(frame, frame.marginLam, frame.status);
    // The scale holds during a drag, so that the margins are seen to move.
    shown.reach = Math.max(...shown.distance, Math.min(...(shown.margins ?? [0]))) * 1.05 || 1;
    if (!this.playing) this.loadPath();
    if (!moves) this.draw();
    if (!moves && shown.points) parts.explorer.dataset.state = "confirmed";

    const [theorem] = await Promise.all([this.ask("theorem"), this.loadMap()]);
    if (revision !== this.revision) return;
    shown.theorem = theorem;
    parts.verdict.textContent = theorem?.verdict ?? NO_THEOREM;
    Object.assign(parts.verdict, { className: theorem?.holds ? "holds" : "", ariaBusy: "false" });
    parts.explorer.dataset.state = "confirmed";
    this.draw();
    if (!this.playing) await Promise.all([this.loadPictures(), this.loadFigures()]);
  }

  /** @type {(frame: Frame, lam: number | null, status: string) => void} `lam` is that of the margins, if any. */
  show(frame, lam, status) {
    const { distance, picks, runs } = frame;
    const pointOf = (/** @type {number} */ segment) => Math.ceil(segment / this.shown.scene.stride);
    const owners = runs.flatMap(([first, end, pick]) => Array(pointOf(end) - pointOf(first)).fill(pick));
    const members = picks.map(() => /** @type {number[]} */ ([]));
    for (const [j, pick] of owners.entries()) members[pick]?.push(j);
    const margins = lam === null ? null : picks.map(({ size }) => lam / size);
    Object.assign(this.shown, { frame, lam, owners, members, distance, margins, theorem: null });
    Object.assign(this.parts.status, { textContent: status, className: "" });
    this.parts.k.value = String(frame.k);
    this.parts.verdict.ariaBusy = "true";
  }

  /**
   * Makes a call unless its last was for the same `subject`, and uses the reply unless that has changed again.
   * @template {keyof Replies} Name
   * @param {Name} name
   * @param {unknown} subject
   * @param {() => Promise<Replies[Name] | null>} call
   * @param {(reply: Replies[Name]) => unknown} use
   */
  async load(name, subject, call, use) {
    const key = JSON.stringify([this.opened, subject]);
    if (key === this.loaded[name]) return;
    this.loaded[name] = key;
    try {
      const reply = await call();
      if (key === this.loaded[name]) await use(reply);
    } catch (error) {
      this.fail(/** @type {Error} */ (error));
    }
  }

  loadPath() {
    const { link, reasons } = this.shown;
    const use = (/** @type {Piece[] | null} */ pieces) => {
      this.pieces = pieces;
      drawSlider(this.parts, pieces, this.answer);
    };
    const call = () => {
      use(null);
      return reasons.lam ? null : this.ask("path");
    };
    return this.load("path", { ...link, ...NO_GOAL }, call, use);
  }

  loadMap() {
    const umap = this.parts.projection.value === "UMAP";
    const use = (/** @type {Points} */ points) => {
      const before = this.drawn;
      this.shown.points = points;
      this.parts.map.dataset.projection = points.projection;
      if (before?.points && String(before.points.x) !== String(points.x))
        this.glide = { before, began: performance.now() };
      this.draw();
      clearTimeout(this.polling);
      if (!points.waiting) return;
      delete this.loaded.map;
      this.polling = setTimeout(() => this.loadMap(), POLL_MS);
    };
    return this.load("map", [this.shown.link.space, umap], () => this.ask("map", { umap }), use);
  }

  // Plotly is loaded only for these two, and only once they are opened.
  loadFigures() {
    if (!this.parts.path.open || this.parts.path.hidden) return;
    const score = this.parts.scoreName.value;
    const use = (/** @type {Figure[]} */ both) => Promise.all(both.map((figure, i) => this.figures[i].draw(figure)));
    return this.load("figures", [this.shown.link, score], () => this.ask("figures", { score }), use);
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
        { onclick: () => this.player.seek(scene.centres[pick.segment]), title: pick.name },
        element("img", { alt: "", src: images[pick.segment] }),
        element("div", {}, chip(pick), pick.name),
        element("div", { className: "faint" }, joined(place(scene, pick.segment), pick.sure)),
      ),
    );
    this.parts.picks.replaceChildren(...cards);
  }

  // What is on screen.

  setControls() {
    const { parts } = this;
    const { scene, link, reasons } = this.shown;
    for (const lead of ["admm", "intervals"]) parts[lead].ariaPressed = String(lead === (link.lead ?? "admm"));
    for (const name of ["Lead", "Lam", "Pin"]) parts[`why${name}`].textContent = reasons[name.toLowerCase()] ?? "";
    parts.intervals.disabled = "lead" in reasons;
    parts.reset.disabled = Object.entries(link).every(([name, value]) => name === "lead" || value === null);
    parts.path.hidden = "lam" in reasons;
    const epoch = scene.epochs.indexOf(Number(link.space ?? NaN));
    parts.space.value = epoch >= 0 ? "epoch" : (link.space ?? "learned");
    parts.space.disabled = "space" in reasons;
    parts.projection.disabled = epoch >= 0;
    parts.play.disabled = parts.epoch.hidden = "epoch" in reasons;
    parts.epoch.valueAsNumber = epoch >= 0 ? epoch : scene.epochs.length;
    parts.whyEpoch.textContent = reasons.epoch ?? (epoch >= 0 ? `Epoch ${link.space}` : "The epoch kept");
    parts.answerTitle.textContent = link.lead ? "Model" : "ADMM";
    parts.marginsTitle.textContent = link.lead ? "Distances within each step" : "Margins λ/|G|";
    parts.marginsNote.hidden = Boolean(link.lead);
  }

  draw() {
    const { parts, shown } = this;
    const { scene, frame, link, reasons, points, segment } = shown;
    if (!frame) return;
    shown.chosen = segment === null ? 0 : pickOf(frame, segment);
    shown.colourBy = parts.colour.value;
    parts.explorer.dataset.picks = String(frame.picks.map((pick) => pick.segment));

    const score = frame.scores[parts.scoreName.value];
    parts.score.textContent = score === undefined ? "" : percent(score, 1);
    const missed = frame.missed.length ? `No pick in: ${frame.missed.join(", ")}.` : "Every true step has a pick.";
    parts.missed.textContent = scene.labels ? missed : "";
    const hint = "Click a segment anywhere. Drag to zoom, and double-click to zoom out.";
    parts.segment.textContent =
      segment === null ? hint : joined(`Segment ${segment}`, place(scene, segment), scene.labels?.[segment]);
    for (const kind of CONSTRAINTS) {
      const ariaPressed = Boolean(link[kind]?.split("-").includes(String(segment)));
      Object.assign(parts[kind], { hidden: segment === null, disabled: "pin" in reasons, ariaPressed });
    }
    parts.mapNote.textContent = joined(
      shown.margins && "● within its margin, ○ outside it",
      points?.waiting ? "PCA until UMAP is ready" : points?.projection !== parts.projection.value && points?.projection,
      scene.stride > 1 && `1 segment in ${scene.stride}`,
    );
    const pick = frame.picks[shown.chosen];
    const name = pick && element("b", {}, `${pick.name} ${place(scene, pick.segment)}`);
    parts.chosen.replaceChildren(
      ...(pick ? [chip(pick), name, pick.sure ?? `|G| = ${pick.size}`] : ["Idle time belongs to no step."]),
    );
    parts.margins.style.minHeight = `${HEAD + LEAST_ROW * frame.picks.length}px`;

    const share = this.glide ? (performance.now() - this.glide.began) / GLIDE_MS : 1;
    this.drawn = share < 1 ? between(this.glide.before, shown, share) : { ...shown };
    for (const drawing of this.drawings.map((each) => each.measure())) drawing.draw();
    cancelAnimationFrame(this.gliding);
    if (share < 1) this.gliding = requestAnimationFrame(() => this.draw());
  }

  placePlayhead() {
    const { time } = this.shown;
    this.parts.playhead.hidden = time === null;
    this.parts.playhead.style.transform = `translateX(${this.axis.pixel(time)}px)`;
  }

  /** @param {Error} error */
  fail = (error) => {
    this.wanted = this.shown.link;
    this.parts.explorer.dataset.state = "failed";
    Object.assign(this.parts.status, { textContent: error.message, className: "error" });
  };

  destroy() {
    this.begin("closed");
    this.loaded = {};
    clearTimeout(this.polling);
    for (const figure of this.figures) figure.destroy();
  }
}

/** @type {(before: Shown, after: Shown, share: number) => Shown} So far on the way, for the eye to follow. */
function between(before, after, share) {
  /** @type {(from: number[] | null, to: number[] | null) => number[] | null} */
  const blend = (from, to) =>
    to && from?.length === to.length ? to.map((end, j) => end + (1 - share) * (from[j] - end)) : to;
  const { points, distance, margins, reach } = after;
  return {
    ...after,
    points: { ...points, x: blend(before.points.x, points.x), y: blend(before.points.y, points.y) },
    distance: blend(before.distance, distance),
    margins: blend(before.margins, margins),
    reach: blend([before.reach], [reach])[0],
  };
}

/** @param {Badge} badge */
function chip({ sign, colour, ink }) {
  const made = element("span", { className: "chip" }, sign);
  made.style.cssText = `background: ${colour}; color: ${ink}`;
  return made;
}
