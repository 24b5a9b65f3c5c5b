// The task's step names: their colours, the keys 1 to 9, and the list that name fields suggest.

import { element } from "../common/dom.js";
import { IDLE, isStep } from "./sheet.js";

const KEYED = 9;

export class Names {
  /**
   * @param {HTMLElement} chips
   * @param {HTMLElement} datalist
   * @param {(index: number) => void} onUse
   */
  constructor(chips, datalist, onUse) {
    this.chips = chips;
    this.datalist = datalist;
    this.onUse = onUse;
    /** @type {string[]} */
    this.all = null;
  }

  /**
   * Names typed in this video follow those that the server knows.
   * @param {string[]} known With "" in the place of a step that is gone, so that the others keep their keys.
   * @param {Pin[]} pins
   * @param {string[]} palette
   */
  update(known, pins, palette) {
    const typed = pins.filter(isStep).map((pin) => pin.name);
    const all = [...known, ...typed.filter(Boolean)].filter((name, i, every) => !name || every.indexOf(name) === i);
    this.palette = palette;
    // A name of the model's moves up when it is first used. No key may change under the fingers.
    const named = (/** @type {string[]} */ names) => JSON.stringify(names?.filter(Boolean).sort());
    if (named(all) === named(this.all)) return;
    this.all = all;
    this.datalist.replaceChildren(...all.filter(Boolean).map((value) => element("option", { value })));
    this.chips.replaceChildren(...all.flatMap((name, i) => (name ? [this.chip(name, i)] : [])), this.chip(IDLE, -1));
  }

  /** @param {string} name */
  colour(name) {
    const i = name ? this.all.indexOf(name) : -1;
    return i < 0 ? "var(--unnamed)" : this.palette[i % this.palette.length];
  }

  /**
   * @param {string} name
   * @param {number} i
   */
  chip(name, i) {
    const cap = i < KEYED ? [element("kbd", { textContent: String(i + 1) })] : [];
    const chip = element(
      "button",
      { title: `The step at the playhead is ${i < 0 ? "idle time" : `“${name}”`}` },
      ...cap,
      element("span", { textContent: name }),
    );
    chip.style.setProperty("--colour", this.colour(name));
    chip.onclick = () => this.onUse(i);
    return chip;
  }
}
