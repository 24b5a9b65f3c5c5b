// The editor of marks and chapters. It shows an edit at once, and the queue sees it saved.

import { Curves } from "../common/curves.js";
import { partsOf } from "../common/dom.js";
import { SegmentMap } from "../common/map.js";
import { Player } from "../common/player.js";
import { segmentAt, timestamp } from "../common/time.js";
import { Commands } from "./commands.js";
import { commandFor, legend } from "./keys.js";
import { PinList } from "./list.js";
import { Names } from "./names.js";
import { queueFor } from "./queue.js";
import { currentSheet } from "./sheet.js";
import { isStep } from "./special.js";
import { byDoubt, openSuggestions, SuggestionCards, stepBehind } from "./suggestions.js";
import { Thumbnails } from "./thumbnails.js";
import { Timeline } from "./timeline.js";
import { saving, wording } from "./wording.js";

const ONE_CHAPTER = { "cut-0.000": { time: 0, name: "" } };

export default class Editor {
  /**
   * @param {ShadowRoot} root
   * @param {Host} host
   */
  constructor(root, host) {
    this.host = host;
    /** @type {EditorParts} */
    const parts = partsOf(root);
    const commands = new Commands(this);
    this.parts = parts;
    this.commands = commands;
    this.listening = new AbortController();
    this.player = new Player(host, parts.video, (time) => this.showTime(time));
    this.timeline = new Timeline(parts.timeline, commands);
    this.curves = new Curves(parts.curves, parts.channels, (channels) =>
      host.call(this.data.suggestions, "curves", { video: this.data.video, ...channels }),
    );
    this.list = new PinList(parts.list, commands);
    this.cards = new SuggestionCards(parts.cards, commands);
    this.names = new Names(parts.chips, parts.names, (index) => commands.useName(index));
    this.map = new SegmentMap(host, parts.map, (segment) => commands.seek(this.prediction.centres[segment]));
    this.listen();
  }

  listen() {
    const { parts, commands } = this;
    /** @type {<E extends Event>(target: EventTarget, type: string, listener: (event: E) => void) => void} */
    const on = (target, type, listener) =>
      target.addEventListener(type, /** @type {EventListener} */ (listener), { signal: this.listening.signal });
    on(parts.editor, "click", (/** @type {MouseEvent & { target: Element }} */ event) => {
      const { command, by } = /** @type {HTMLElement} */ (event.target.closest("[data-command]"))?.dataset ?? {};
      if (command) commands.run(/** @type {keyof Commands} */ (command), by ? Number(by) : undefined);
      // Otherwise Space and Enter would press the clicked button again.
      if (event.target.closest(event.detail ? "button, label" : "label")) commands.focus();
    });
    on(this.host.keyboard, "keydown", (/** @type {KeyboardEvent} */ event) => {
      const [command, argument] = (parts.editor.isConnected && commandFor(event)) || [];
      if (!command) return;
      event.preventDefault();
      commands.run(command, argument);
    });
    on(parts.speed, "change", () => {
      parts.video.playbackRate = parts.video.defaultPlaybackRate = Number(parts.speed.value);
      commands.focus();
    });
    on(parts.channels, "change", () => commands.focus());
    for (const type of ["play", "pause", "emptied"]) {
      on(parts.video, type, () => (parts.play.textContent = parts.video.paused ? "Play" : "Pause"));
    }
    on(parts.video, "error", () => this.say("The video cannot be played. Try reloading the page."));
    on(window, "focus", () => this.queue.sync()); // Another tab may have been at work.
    on(window, "resize", () => this.drawMap());
    on(window, "beforeunload", () => this.list.stopTyping());
  }

  /** @param {EditorData} data */
  update(data) {
    const earlier = this.data;
    /** @param {(keyof EditorData)[]} fields */
    const changed = (...fields) => fields.some((field) => data[field] !== earlier?.[field]);
    if (changed("task", "video", "layer")) this.list.stopTyping();
    this.data = data;
    if (changed("task", "video", "digest")) this.pageDigest = data.digest;
    this.queue = queueFor(this.host, data.task);
    this.queue.watch(data.marks, data.video, (refusals) => this.answered(refusals));
    this.player.load(data.source, data.offset);
    if (changed("suggestions", "video")) this.curves.open(data.curves);
    if (changed("suggestions", "video", "has_features")) {
      this.thumbnails = data.has_file ? new Thumbnails(this.host, data.suggestions, data.video) : null;
      this.askModel();
    }
    if (changed("task", "video", "layer")) {
      this.parts.list.replaceChildren();
      this.commands.doubted = [];
      this.say("");
    }
    // On a page that it shares, the editor must not take the keys from where the user is typing.
    const otherCamera = earlier?.source && data.source && changed("source");
    const chosenAnew = otherCamera || changed("task", "video", "layer", "marks_at");
    if (this.host.keyboard === document && chosenAnew) this.commands.focus();
    this.parts.keys.replaceChildren(...legend(this.chapters, data.has_file));
    this.draw();
    if (changed("task", "video", "duration")) {
      this.timeline.open(data.duration, data.steps);
      this.curves.span(0, data.duration);
      this.player.seek(0);
    }
  }

  get chapters() {
    return this.data.layer === "chapters";
  }

  // The chapters that a first correction starts from; none while the model is still at work.
  get shown() {
    const noModel = !this.data.has_features || this.modelFailure;
    return this.prediction?.chapters ?? (noModel ? ONE_CHAPTER : {});
  }

  async askModel() {
    this.prediction = this.modelFailure = null;
    /** @type {ModelPick[]} */
    this.picks = [];
    this.commands.doubted = [];
    const prediction = await this.ask("suggestions", this.data.usual_count);
    if (!prediction) return;
    this.prediction = prediction;
    this.picks = prediction.picks;
    this.draw();
    this.showTime(this.player.time);
    this.drawMap();
  }

  // The map follows its own width, but is told its height.
  drawMap() {
    const height = this.parts.map.clientHeight;
    if (!this.prediction || !height) return;
    this.map.draw({ ...this.prediction.map, layout: { ...this.prediction.map.layout, height } });
  }

  /** @param {number} k */
  async askForPicks(k) {
    this.picks = (await this.ask("picks", k)) ?? this.picks;
    this.draw();
  }

  /**
   * The model's answer, or nothing if it failed or a later question overtook this one.
   * @template {"suggestions" | "picks"} Name
   * @param {Name} question
   * @param {number} k
   */
  async ask(question, k) {
    const { suggestions, video, has_features } = this.data;
    const asking = Symbol();
    this.asking = asking;
    try {
      const answer = has_features ? await this.host.call(suggestions, question, { video, k }) : null;
      return asking === this.asking ? answer : null;
    } catch (error) {
      if (asking === this.asking) this.modelFailure = /** @type {Error} */ (error).message;
      this.draw();
      return null;
    }
  }

  /** @param {Edit} edit */
  send(edit) {
    const shown = this.chapters ? this.shown : undefined;
    if (this.chapters && !this.sheet.pins.length) return;
    this.say("");
    this.queue.send(this.data.layer, { ...edit, shown });
    this.draw();
  }

  /** @param {string[]} refusals */
  answered(refusals) {
    if (this.listening.signal.aborted) return;
    if (refusals.length) this.say(refusals.join(" "));
    this.draw();
    // The host hears of every change, even one back to what it shows: it may be redrawing.
    const { digest } = this.queue.sheets.get(this.data.video) ?? this.data;
    if (digest !== this.pageDigest) this.host.changed(digest);
    /** @type {string} */
    this.pageDigest = digest;
  }

  /** @param {string} message */
  say(message) {
    this.parts.notice.textContent = message;
  }

  draw() {
    const { data, queue, chapters, commands } = this;
    const shown = chapters ? this.shown : {};
    this.sheet = currentSheet(queue.saved(data.layer), queue.waiting(data.layer), shown);
    const { pins } = this.sheet;
    const steps = pins.filter(isStep);
    const ends = pins.map((_, i) => pins[i + 1]?.time ?? data.duration);
    const behind = pins.map((pin, i) => (chapters ? stepBehind(this.picks, pin, ends[i]) : undefined));
    this.suggested = chapters ? [] : openSuggestions(this.picks, steps, data.marks_at === "start");
    const open = this.picks.filter((pick) => this.suggested.some(({ key }) => key === pick.key));
    this.doubtful = this.prediction?.warning ? [] : byDoubt(chapters ? behind : open);
    this.names.update(data.names, pins, data.palette);
    this.selected = commands.selected?.key;
    this.inIdle = commands.inIdle;
    const rows = pins.map((pin, i) => ({
      ...pin,
      label: pin.name || `${steps.indexOf(pin) + 1}`,
      colour: this.names.colour(pin.name),
      pictured: chapters ? (pin.time + ends[i]) / 2 : pin.time,
      selected: pin.key === this.selected,
      fixed: commands.isFixed(pin.key),
      confidence: behind[i]?.confidence ?? null,
    }));
    this.timeline.drawFound(this.picks.map((pick) => ({ ...pick, colour: this.names.colour(pick.name) })));
    this.drawControls();
    this.timeline.draw(rows, this.suggested);
    this.list.draw(rows, chapters, this.thumbnails);
    this.cards.draw(this.suggested, this.thumbnails);
  }

  drawControls() {
    const { parts, data, sheet, queue, chapters } = this;
    for (const [name, text] of Object.entries(wording(this))) parts[name].textContent = text;
    parts.editor.dataset.shape = chapters ? "chapters" : data.marks_at;
    parts.empty.hidden = sheet.pins.length > 0;
    parts.screen.hidden = parts.play.hidden = parts.speed.hidden = !data.has_file;
    parts.overview.hidden = !data.has_features || Boolean(this.modelFailure && !this.prediction);
    parts.map.hidden = !this.prediction;
    parts.choices.hidden = chapters || !this.prediction;
    parts.acceptAll.disabled = !this.suggested.length;
    parts.fewer.disabled = this.picks.length < 2;
    parts.tick.checked = sheet.finished;
    parts.tick.disabled = !sheet.pins.some(isStep);
    parts.until.hidden = chapters;
    parts.doubt.hidden = !this.doubtful.length;
    parts.clear.hidden = !sheet.own;
    parts.undo.disabled = !sheet.canUndo;
    parts.redo.disabled = !sheet.canRedo;
    const { state, text, reason } = saving(queue, data.layer);
    parts.saved.dataset.state = state;
    parts.saved.textContent = text;
    parts.failure.textContent = reason ?? "";
  }

  /** @param {number} time */
  showTime(time) {
    this.parts.clock.textContent = `${timestamp(time)} / ${timestamp(this.data.duration)}`;
    this.timeline.showTime(time);
    if (this.prediction) this.map.light(segmentAt(this.prediction.edges, time));
    if (this.commands.selected?.key !== this.selected || this.commands.inIdle !== this.inIdle) this.draw();
  }

  destroy() {
    this.listening.abort();
    this.map.destroy();
  }
}
