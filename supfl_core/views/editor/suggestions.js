// The model's picks, offered as marks.

import { element } from "../common/dom.js";
import { timestamp } from "../common/time.js";
import { reconcile } from "./keyed.js";
import { sure } from "./wording.js";

/**
 * The picks that no mark has answered yet. A mark answers the pick whose chapter it lies in, or,
 * where marks are starts, the nearest start.
 * @param {ModelPick[]} picks
 * @param {Pin[]} marks
 * @param {boolean} atStarts
 */
export function openSuggestions(picks, marks, atStarts) {
  if (!picks.length) return [];
  const suggested = picks.map((pick) => ({ ...pick, time: atStarts ? pick.start : pick.middle }));
  const answered = new Set();
  for (const { key, time } of marks) {
    const away = (/** @type {Suggestion} */ suggestion) => Math.abs(suggestion.start - time);
    const nearest = suggested.reduce((best, suggestion) => (away(suggestion) < away(best) ? suggestion : best));
    const holding = suggested.findLast((suggestion) => suggestion.start <= time);
    answered.add(key).add((atStarts ? nearest : holding)?.key);
  }
  return suggested.filter((suggestion) => !answered.has(suggestion.key));
}

/**
 * The model's step that a chapter still is: it has the same name, start and end.
 * @param {ModelPick[]} picks
 * @param {Pin} pin
 * @param {number} end
 */
export function stepBehind(picks, pin, end) {
  const near = (/** @type {number} */ a, /** @type {number} */ b) => Math.abs(a - b) < 0.01;
  return picks.find((pick) => pick.name === pin.name && near(pick.start, pin.time) && near(pick.end, end));
}

/**
 * The steps that have a confidence, the least certain first.
 * @param {(ModelPick | undefined)[]} steps
 */
export function byDoubt(steps) {
  return steps.filter((step) => typeof step?.confidence === "number").sort((a, b) => a.confidence - b.confidence);
}

export class SuggestionCards {
  /**
   * @param {HTMLElement} strip
   * @param {Commands} commands
   */
  constructor(strip, commands) {
    this.strip = strip;
    this.commands = commands;
  }

  /**
   * @param {Suggestion[]} suggested
   * @param {Thumbnails | null} thumbnails
   */
  draw(suggested, thumbnails) {
    const create = () => {
      const look = element("button", { className: "look", title: "Go there" });
      look.append(element("img", { alt: "" }), element("span"), element("small"));
      return element("li", {}, look, element("button", { textContent: "Accept" }));
    };
    reconcile(this.strip, suggested, create, (card, suggestion) => {
      const [look, accept] = card.querySelectorAll("button");
      const [image, caption] = [look.querySelector("img"), look.querySelector("span")];
      caption.textContent = `${timestamp(suggestion.time)} ${suggestion.name}`;
      look.querySelector("small").textContent = sure(suggestion.confidence);
      card.className = suggestion.key === this.commands.doubted.at(-1)?.key ? "doubted" : "";
      image.hidden = !thumbnails;
      thumbnails?.fill(image, suggestion.middle);
      look.onclick = () => this.commands.seek(suggestion.time);
      accept.onclick = () => this.commands.accept([suggestion]);
    });
  }
}
