// The editor. It shows an edit at once, asks for the steps around it, and has the queue save it.

import { Curves } from "../common/curves.js";
import { clamp, element, partsOf } from "../common/dom.js";
import { Player } from "../common/player.js";
import { timestamp } from "../common/time.js";
import { drawButtons, keyOf, press } from "./commands.js";
import { PinList } from "./list.js";
import { queueFor } from "./queue.js";
import { Review } from "./review.js";
import { currentSheet, IDLE, isStep, NOT_MARKED, namesInUse, Scene } from "./scene.js";
import { SegmentMap, Timeline } from "./timeline.js";

/** @type {Replies["steps"]} */
const UNSOLVED = { steps: [], names: [], warning: "" };

export default class Editor {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    this.host = host;
    /** @type {EditorParts} */
    const parts = partsOf(root);
    this.parts = parts;
    /** @type {string[]} By their number keys. */
    this.names = [];
    /** The key of the mark or the cut that was last touched. */
    this.chosen = "";
    this.solved = UNSOLVED;
    this.listening = new AbortController();
    this.review = new Review(this);
    this.player = new Player(host, parts.video, (time) => this.showTime(time));
    this.timeline = new Timeline(this);
    this.curves = new Curves(parts.curves, parts.channels, (choice) => this.ask("curves", { choice }));
    this.list = new PinList(this);
    this.map = new SegmentMap(this);

    parts.editor.onclick = (event) => {
      const target = /** @type {Element} */ (event.target);
      const key = target.closest("[data-press]")?.getAttribute("data-press");
      if (key) press(this, key);
      // Otherwise Space and Enter would press the clicked button again.
      if (target.closest(event.detail ? "button, label" : "label")) this.focus();
    };
    parts.speed.onchange = () => {
      parts.video.playbackRate = parts.video.defaultPlaybackRate = Number(parts.speed.value);
      this.focus();
    };
    parts.starts.onchange = () => {
      host.storage.setItem(this.startsKey, String(parts.starts.checked));
      this.draw();
    };
    parts.channels.onchange = () => this.focus();
    const { video } = parts;
    video.onplay = video.onpause = video.onemptied = () => (parts.play.textContent = video.paused ? "Play" : "Pause");
    video.onerror = () => this.say("The video cannot be played. Try reloading the page.");
    const onKey = (/** @type {Event} */ event) => {
      const key = parts.editor.isConnected ? keyOf(/** @type {KeyboardEvent} */ (event)) : null;
      if (key !== null) event.preventDefault();
      if (key) press(this, key);
    };
    const { signal } = this.listening;
    host.keyboard.addEventListener("keydown", onKey, { signal });
    addEventListener("focus", () => this.queue.sync(), { signal }); // Another tab may have been at work.
    addEventListener("beforeunload", () => this.list.typedIn?.blur(), { signal });
  }

  /** @type {<Name extends keyof Replies>(name: Name, args?: object) => Promise<Replies[Name]>} About this video. */
  ask = (name, args) => this.host.call(this.data.service, name, { video: this.data.video, ...args });

  /** @param {EditorData} data */
  update(data) {
    const earlier = this.data;
    /** @param {(keyof EditorData)[]} fields */
    const changed = (...fields) => fields.some((field) => data[field] !== earlier?.[field]);
    const anotherVideo = changed("task", "video");
    if (anotherVideo) this.list.typedIn?.blur();
    this.data = data;
    if (anotherVideo || changed("digest")) this.pageDigest = data.digest;
    this.queue = queueFor(this.host, data.task);
    this.queue.watch(data.service, data.video, (refusals) => this.answered(refusals));
    this.player.load(data.source, data.offset);
    if (changed("task")) {
      this.parts.starts.checked = (this.host.storage.getItem(this.startsKey) ?? `${data.at_starts}`) === "true";
    }
    if (anotherVideo || changed("model_key")) this.curves.open(data.curves);
    if (anotherVideo || changed("model_key", "has_features")) this.map.open();
    if (anotherVideo) {
      this.solved = { ...UNSOLVED, names: this.solved.names };
      this.list.open();
      this.notice = "";
    }
    // On a page that it shares, the editor must not take the keys from where the user is typing.
    const otherCamera = earlier?.source && data.source && changed("source");
    if (this.host.keyboard === document && (otherCamera || anotherVideo || changed("review"))) this.focus();
    this.draw();
    if (anotherVideo || changed("duration")) {
      this.timeline.open();
      this.curves.span(0, data.duration);
      this.player.seek(Math.min(data.at, data.duration));
    }
    this.review.follow(earlier);
  }

  get startsKey() {
    return `supfl-starts-${this.data.task}`;
  }

  get now() {
    return Math.min(this.player.time, this.data.duration);
  }

  // Whether the model knows steps by name, and does not just cut where the picture changes.
  get trained() {
    return this.solved.names.length > 0;
  }

  // What the steps depend on.
  get question() {
    const { video, model_key, has_features } = this.data;
    const pins = Object.values(this.sheet.pins)
      .map(({ time, name }) => `${time.toFixed(3)} ${name}`)
      .sort();
    return JSON.stringify([video, model_key, has_features, this.sheet.finished, pins]);
  }

  // The steps are asked for beside the saving, not after it. One request at a time: the latest.
  async solve() {
    const { sheet, question } = this;
    const finishing = this.queue.waiting.some((edit) => edit.action === "finish"); // It adds pins.
    if (this.solving || finishing || question === this.asked || !this.queue.saved) return;
    this.solving = true;
    /** @type {string | null} */
    this.asked = question;
    try {
      const solved = await this.ask("steps", { pins: sheet.pins, finished: sheet.finished });
      // An answer that an edit overtook would take back what that edit shows.
      if (question === this.question) this.solved = solved;
      else this.asked = null;
    } catch (error) {
      this.solved = { ...this.solved, warning: /** @type {Error} */ (error).message, failed: true };
    }
    this.solving = false;
    if (!this.listening.signal.aborted) this.draw();
  }

  focus() {
    this.parts.editor.focus({ preventScroll: true });
  }

  /** @param {number} time */
  seek(time) {
    this.review.interrupt();
    this.player.seek(clamp(time, 0, this.data.duration));
  }

  /**
   * @param {number} time
   * @param {string} chosen
   */
  goTo(time, chosen = "") {
    this.chosen = chosen;
    this.seek(time);
    this.draw();
  }

  /** @param {string} key */
  select(key) {
    this.goTo(this.scene.handle(key).time, key);
  }

  /** @param {Change} [change] */
  change(change) {
    if (!change) return;
    const { add = [], remove = [], edit, chosen = add[0]?.key, refusal } = change;
    if (refusal) return this.say(refusal);
    this.chosen = chosen;
    if (edit) return this.send(edit);
    if (!add.length && !remove.length) return this.draw();
    const pins = Object.fromEntries(add.map(({ key, time, name }) => [key, { time, name }]));
    this.send({ action: "add", pins, replacing: remove.map((each) => each.key), marks_at: "middle" });
  }

  /** @param {Edit} edit */
  send(edit) {
    this.notice = "";
    this.queue.send(edit);
    this.draw();
  }

  /** @param {string[]} refusals */
  answered(refusals) {
    if (this.listening.signal.aborted) return;
    if (refusals.length) this.notice = refusals.join(" ");
    if (this.solved.failed && !this.queue.failure) this.asked = null; // The server is back.
    this.draw();
    // The host hears of every change, even one back to what it shows: it may be redrawing.
    const { digest } = this.queue.saved ?? this.data;
    if (digest !== this.pageDigest) this.host.changed(digest);
    /** @type {string} */
    this.pageDigest = digest;
  }

  /** @param {string} message */
  say(message) {
    this.notice = message;
    this.draw();
  }

  /** @param {string} name */
  colour(name) {
    const [i, { palette }] = [name ? this.names.indexOf(name) : -1, this.data];
    return i < 0 ? "var(--unnamed)" : palette[i % palette.length];
  }

  draw() {
    const { data, queue, solved } = this;
    this.sheet = currentSheet(queue.saved, queue.waiting);
    this.scene = new Scene(this.sheet.pins, solved.steps, data.duration);
    this.solve();
    this.drawNames();
    for (const part of [this.timeline, this.list, this.review]) part.draw();
    this.drawControls();
  }

  drawNames() {
    const { parts, names: earlier } = this;
    this.names = namesInUse([...this.data.names, ...this.solved.names], this.scene.pins, earlier);
    if (this.names !== earlier) {
      parts.names.replaceChildren(...this.names.filter(Boolean).map((value) => element("option", { value })));
    }
    /** @type {(name: string, number: number) => KeyButton} */
    const chip = (name, number) => ({
      key: `${number}`,
      cap: number < 10 ? `${number}` : "",
      words: name,
      colour: this.colour(name),
      title: `The step at the playhead is ${number ? `“${name}”` : "idle time"}`,
    });
    drawButtons(parts.chips, [...this.names.flatMap((name, i) => (name ? [chip(name, i + 1)] : [])), chip(IDLE, 0)]);
  }

  drawControls() {
    const { parts, data, sheet, scene, queue } = this;
    for (const [name, text] of Object.entries(wording(this))) parts[name].textContent = text;
    parts.editor.ariaBusy = String(Boolean(this.solving) || !queue.saved);
    parts.screen.hidden = parts.play.hidden = parts.speed.hidden = parts.playKey.hidden = !data.has_file;
    parts.empty.hidden = data.review || this.list.rows.length > 0;
    const [marked, pale] = [scene.pins.some(isStep), scene.steps.some((step) => !step.own)];
    parts.tick.checked = sheet.finished;
    parts.tick.disabled = !marked && !(this.trained && pale);
    parts.other.hidden = sheet.finished || !marked || !pale || data.review;
    parts.clear.hidden = !scene.pins.length || data.review;
    parts.undo.disabled = !sheet.canUndo && !this.review.answered.length;
    parts.redo.disabled = !sheet.canRedo;
    parts.saved.dataset.state = queue.failure ? "failed" : queue.edits.length || !queue.saved ? "busy" : "saved";
  }

  /** @param {number} time */
  showTime(time) {
    this.parts.clock.textContent = `${timestamp(time)} / ${timestamp(this.data.duration)}`;
    this.parts.idle.textContent = idleWords(this);
    for (const part of [this.timeline, this.map, this.review]) part.showTime(time);
  }

  destroy() {
    this.listening.abort();
  }
}

/** @param {Editor} editor */
const idleWords = ({ scene, now }) => (scene.isIdleAt(now) ? "Idle ends" : "Idle starts");

/** @param {Editor} editor Its words, by the part that shows them. */
function wording(editor) {
  const { data, sheet, scene, solved, trained, parts, notice } = editor;
  const { failure, edits, saved } = editor.queue;
  const count = scene.pins.filter(isStep).length;
  const marks = `${count} mark${count === 1 ? "" : "s"}`;
  const partly = scene.pins.some((pin) => pin.name === NOT_MARKED);
  const loose = sheet.finished ? scene.steps.some((step) => !step.fixed) : !trained;
  const where = parts.starts.checked ? "as each step starts" : "once during each step";
  const how = data.source ? "Play the video and press M" : "Click the timeline and press M";
  const saving = edits.length ? "Saving…" : saved ? "Saved" : "Opening…";
  const tail =
    sheet.finished &&
    data.tail !== null &&
    `The marks stop long before the end, so the video trains only up to ${timestamp(data.tail)}. Mark the rest, or press I where idle time begins, or U where you stopped marking.`;
  return {
    count: marks,
    saved: failure ? (edits.length ? "Not saved" : "Cannot save") : saving,
    failure: failure ? failure + (edits.length ? " Your edits wait in this tab until they can be saved." : "") : notice,
    idle: idleWords(editor),
    finish: `Finished: ${partly ? "as far as it is marked" : loose ? "every step is marked" : "every step is right"}`,
    other: trained ? `Finish with only my ${marks}` : "Finish with the pale steps too",
    empty: `${how} ${where}.${data.names.length ? " A name's number key marks and names at once." : ""}`,
    advice: data.has_features
      ? `Solid is yours. Pale is from “${data.model}”: press a name's key in a wrong step, or drag a boundary.`
      : "The model's steps appear once features are extracted.",
    caution: [solved.warning, tail].filter(Boolean).join(" "),
  };
}
