// What the editor's Python modules send, and the parts of index.html.

interface Replies {
  sync: { settled: string[]; refusals: string[]; failure: string | null; sheets: Sheets | null };
  suggestions: { picks: ModelPick[]; chapters: Pins; warning: string; map: Figure; centres: number[]; edges: number[] };
  picks: ModelPick[];
}

type Editor = import("./main.js").default;
type Commands = import("./commands.js").Commands;
type EditQueue = import("./queue.js").EditQueue;
type Thumbnails = import("./thumbnails.js").Thumbnails;
type Layer = "marks" | "chapters";

interface EditorData {
  task: string;
  marks: string;
  suggestions: string;
  video: string;
  duration: number;
  source: string | null;
  offset: number;
  curves: CurveChoice[];
  has_file: boolean;
  has_features: boolean;
  model: string;
  layer: Layer;
  marks_at: string;
  /** From where a finished video counts as not marked, if its marks stop long before its end. */
  tail: number | null;
  digest: string;
  usual_count: number | null;
  names: string[];
  palette: string[];
  steps: { name: string; start: number; end: number; colour: string }[];
}

/** A mark, or the start of a chapter. */
type Pin = { key: string; time: number; name: string };
type Pins = Record<string, Omit<Pin, "key">>;
type PinRow = Pin & {
  label: string;
  colour: string;
  pictured: number;
  selected: boolean;
  fixed: boolean;
  confidence: number | null;
};
type ModelPick = {
  key: string;
  middle: number;
  start: number;
  end: number;
  name: string;
  confidence: number | null;
  then_idle: boolean;
};
type Suggestion = ModelPick & Pin;
type SavedSheet = { pins: Pins; finished: boolean; can_undo: boolean; can_redo: boolean };
type Sheets = Record<Layer, SavedSheet> & { digest: string };

type Edit =
  | { action: "add"; pins: Pins }
  | { action: "move"; key: string; time: number }
  | { action: "rename"; key: string; name: string }
  | { action: "remove"; key: string }
  | { action: "finish"; finished: boolean }
  | { action: "clear" | "undo" | "redo" };
type QueuedEdit = Edit & { shown?: Pins; layer: Layer; video: string; receipt: string };

/** The name of a method of `Commands`, and its argument. */
type Command = [name: keyof Commands, argument?: number];

interface Shortcut {
  caps: string[];
  does: string;
  inChapters?: string;
  keys: Record<string, Command>;
  shifted?: Record<string, Command>;
  repeats?: boolean;
  needsVideo?: boolean;
}

type EditorParts = Record<string, HTMLElement> &
  Record<"acceptAll" | "doubt" | "fewer" | "undo" | "redo", HTMLButtonElement> & {
    video: HTMLVideoElement;
    speed: HTMLSelectElement;
    channels: HTMLSelectElement;
    tick: HTMLInputElement;
  };
