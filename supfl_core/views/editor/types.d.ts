// What the editor's Python modules send, and the parts of index.html.

interface Replies {
  sync: { settled: string[]; refusals: string[]; failure: string | null; sheet: SavedSheet | null };
  steps: { steps: ShownStep[]; names: string[]; warning: string; failed?: boolean };
  /** The question is null if none is left. The editor makes it undefined while it asks for the next. */
  review: { question: Question | null | undefined; checked: number; wrong: number };
  overview: Overview;
}

type Editor = import("./main.js").default;
type Commands = import("./commands.js").Commands;
type EditQueue = import("./queue.js").EditQueue;
type Thumbnails = import("./thumbnails.js").Thumbnails;

interface EditorData {
  task: string;
  service: string;
  video: string;
  duration: number;
  source: string | null;
  offset: number;
  at: number;
  review: boolean;
  curves: CurveChoice[];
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
type ShownStep = Stretch & { own: boolean; fixed: boolean; confidence: number | null; pictured: number };
type EditorScene = { pins: Pin[]; steps: ShownStep[]; duration: number };
type Change = { add: Pin[]; remove: Pin[] };
/** A mark or a cut. A cut is the user's `own` if a boundary lies there. */
type Handle = Pin & { own: boolean };
type Look = { colour: string; selected: boolean };
/** A mark, or with `step`, one of the model's steps. */
type Row = Pin & Look & { step?: ShownStep };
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

/** The name of a method of `Commands`, and its argument. */
type Command = [name: keyof Commands, argument?: number];

interface Shortcut {
  caps: string[];
  does: string;
  keys: Record<string, Command>;
  shifted?: Record<string, Command>;
  repeats?: boolean;
  needsVideo?: boolean;
}

type EditorParts = Record<string, HTMLElement> &
  Record<"undo" | "redo", HTMLButtonElement> & {
    video: HTMLVideoElement;
    map: SVGSVGElement;
    speed: HTMLSelectElement;
    channels: HTMLSelectElement;
    tick: HTMLInputElement;
    starts: HTMLInputElement;
  };
