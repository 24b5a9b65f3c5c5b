// What Python sends, and the parts of index.html.

interface Replies {
  sync: { settled: string[]; refusals: string[]; failure: string | null; sheet: SavedSheet | null };
  steps: { steps: ShownStep[]; names: string[]; warning: string; failed?: boolean };
  review: { question: Question | null; checked: number; wrong: number };
  overview: Places & Segments;
}

type Editor = import("./main.js").default;
type EditQueue = import("./queue.js").EditQueue;

interface EditorData {
  task: string;
  service: string;
  video: string;
  duration: number;
  source: string | null;
  offset: number;
  at: number;
  review: boolean;
  curves: string[];
  has_file: boolean;
  has_features: boolean;
  model: string;
  model_key: string;
  at_starts: boolean;
  /** From where a finished video counts as not marked, if its marks stop long before its end. */
  tail: number | null;
  digest: string;
  names: string[];
  palette: string[];
  labels: (Stretch & { colour: string })[];
}

type Pin = { key: string; time: number; name: string };
type Pins = Record<string, Omit<Pin, "key">>;
type SavedSheet = { pins: Pins; finished: boolean; can_undo: boolean; can_redo: boolean; digest: string };
type Stretch = { name: string; start: number; end: number };
/** `own` if it holds a mark, and `fixed` if both of its ends are given too. */
type ShownStep = Stretch & { own: boolean; fixed: boolean; sure: string; pictured: number };
/** What a gesture does, and the key to choose after it, or else why it does nothing. */
type Change = { add?: Pin[]; remove?: Pin[]; edit?: Edit; chosen?: string; refusal?: string };
type KeyButton = { key: string; cap: string; words: string; colour: string; title?: string };
/** A mark, or with `step`, one of the model's steps. */
type Row = Pin & { step?: ShownStep };
type Question = {
  video: string;
  time: number;
  clip: [number, number];
  idle: [number, number];
  shown: string;
  others: string[];
  reason: string;
};

type Edit =
  | { action: "add"; pins: Pins; replacing?: string[]; marks_at?: "middle" }
  | { action: "move"; key: string; time: number }
  | { action: "rename"; key: string; name: string }
  | { action: "finish"; finished: boolean; keep?: "shown" | "marks" }
  | { action: "clear" | "undo" | "redo" };
type QueuedEdit = Edit & { video: string; receipt: string };

type EditorParts = Record<string, HTMLElement> &
  Record<"undo" | "redo", HTMLButtonElement> & {
    video: HTMLVideoElement;
    map: SVGSVGElement;
    speed: HTMLSelectElement;
    channels: HTMLSelectElement;
    tick: HTMLInputElement;
    starts: HTMLInputElement;
  };
