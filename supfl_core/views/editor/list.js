// The marks, and the model's steps between them, as rows: a picture, the time, a name and a button.

import { clamp, element, reconcile } from "../common/dom.js";
import { timestamp } from "../common/time.js";

const PICTURES_AT_ONCE = 8;

export class PinList {
  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.list = editor.parts.list;
  }

  // For another video.
  open() {
    this.list.replaceChildren();
    /** @type {Map<number, string | undefined>} By their times. */
    this.pictures = new Map();
  }

  draw() {
    const { scene, trained, data } = this.editor;
    const pale = scene.steps.filter((step) => trained && !step.own);
    const rows = pale.map((step) => ({ key: `pale-${step.start}`, time: step.pictured, name: step.name, step }));
    /** @type {Row[]} */
    this.rows = data.review ? [] : [...scene.marks, ...rows].sort((a, b) => a.time - b.time);
    this.drawing = true;
    reconcile(this.list, this.rows, this.create.bind(this), this.update.bind(this));
    this.drawing = false;
    if (data.has_file && !this.fetching) this.fetchPictures();
  }

  /** @param {Row} first A pale row may be solved away while it is typed in. */
  create(first) {
    const { editor } = this;
    const when = element("button", { className: "when bar", title: "Go there" });
    const name = element("input", { type: "text", ariaLabel: "Name", placeholder: "Name (optional)", maxLength: 200 });
    const act = element("button", { className: "act" });
    const row = () => this.rows.find(({ key }) => key === first.key) ?? first;
    const save = (/** @type {string} */ typed) => {
      const { step, ...mark } = row();
      editor.change(step ? editor.scene.marked((step.start + step.end) / 2, typed) : editor.scene.renamed(mark, typed));
    };
    when.append(element("img", { alt: "" }), element("time"));
    name.setAttribute("list", "names");
    when.onclick = () => (first.step ? editor.goTo(row().time) : editor.select(first.key));
    act.onclick = () => (first.step ? save(row().name) : editor.change(editor.scene.removed(first.key)));
    name.onchange = () => {
      const typed = name.value.trim();
      // A row that a redraw moves loses the focus, and saving starts another redraw.
      if (this.drawing) queueMicrotask(() => save(typed));
      else save(typed);
    };
    name.onkeydown = (event) => {
      // The host cannot see into a shadow root, and would take the letters for its own shortcuts.
      event.stopPropagation();
      if (event.isComposing) return;
      if (event.key === "Escape") name.value = name.defaultValue;
      if (event.key === "Escape" || event.key === "Enter") editor.focus();
    };
    return element("li", {}, when, name, act);
  }

  /**
   * @param {HTMLElement} item
   * @param {Row} row
   */
  update(item, { key, time, name, step }) {
    const { editor, list } = this;
    const [field, image] = [item.querySelector("input"), item.querySelector("img")];
    const [, act] = item.querySelectorAll("button");
    const picture = this.pictures.get(time);
    const newlyChosen = key === editor.chosen && !item.classList.contains("selected");
    item.className = step ? "pale" : key === editor.chosen ? "own selected" : "own";
    item.style.setProperty("--colour", editor.colour(name));
    item.querySelector("time").textContent = timestamp(time);
    image.hidden = !editor.data.has_file;
    if (picture && image.src !== picture) image.src = picture;
    if (field !== this.typedIn) field.value = name;
    field.defaultValue = field.title = name;
    act.textContent = step ? `${step.sure.split(" ")[0]} ✓` : "✕";
    act.title = act.ariaLabel = step ? `That is right. ${step.sure}` : "Delete";
    // `scrollIntoView` would scroll the whole page as well.
    const lowest = () => item.offsetTop + item.offsetHeight - list.clientHeight;
    if (newlyChosen) list.scrollTop = clamp(list.scrollTop, lowest(), item.offsetTop);
  }

  // One request at a time leaves room for saving. A picture that cannot be had leaves a blank.
  async fetchPictures() {
    const { pictures, editor } = this;
    const missing = this.rows.map((row) => row.time).filter((time) => !pictures.has(time));
    const times = missing.slice(0, PICTURES_AT_ONCE);
    if (!times.length || !this.list.isConnected) return;
    this.fetching = true;
    const found = await editor.ask("thumbnails", { times }).catch(() => {});
    for (const [i, time] of times.entries()) pictures.set(time, found ? found[i] : undefined);
    this.fetching = false;
    this.draw();
  }

  // The field that has the focus. Its name is saved when it loses that.
  get typedIn() {
    const focused = /** @type {ShadowRoot} */ (this.list.getRootNode()).activeElement;
    return focused instanceof HTMLInputElement && this.list.contains(focused) ? focused : null;
  }

  /** @param {string} key */
  startTyping(key) {
    this.list.children[this.rows.findIndex((row) => row.key === key)]?.querySelector("input").select();
  }
}
