// What service.py and frames.py send, and the parts of index.html.

interface Replies {
  open: Scene;
  path: { pieces: Piece[]; curves: Figure; picture: Figure };
  answer: SolvedFrame;
  zoom: SolvedFrame;
  details: Details;
  map: { figure: Figure; first: number; projection: string; waiting: boolean };
  umap: boolean;
  code: string;
}

type Ask = <Name extends keyof Replies>(name: Name, args?: object) => Promise<Replies[Name]>;
type Link = Record<string, string | number | null>;
type Goal = { k: number } | { lam: number };
type Constraints = Record<"pinned" | "forbidden", number[]>;
type ClusterMap = import("./cluster_map.js").ClusterMap;

interface Scene {
  long: boolean;
  edges: number[];
  centres: number[];
  labels: string[] | null;
  lead: string;
  leads: string[];
  segment: number | null;
  constraints: Constraints;
  spaces: string[];
  hasVideo: boolean;
  curves: CurveChoice[];
  inTime: boolean;
  scoreTitles: Record<string, string>;
  warnings: string[];
  timeline: Figure;
  frame: SolvedFrame;
}

interface Frame {
  k: number;
  picks: number[];
  cards: [name: string, sure: string][];
  colours: string[];
  scores: Record<string, number>;
  missed: string[];
  timeline: TraceChanges;
  /** Null on the path of a long recording. */
  map: MapFrame | null;
}

/** `lam` is null where no λ gives these picks. */
type SolvedFrame = Frame & { lam: number | null; link: Link; proof: string; subject: string };
/** The answer for every λ from `low` to `high`. */
type Piece = Frame & { low: number; high: number };

interface MapFrame {
  lam: number;
  picks: number[];
  tones: number[];
  runs: [length: number, pick: number][];
  distance: number[];
  unit: number;
  scores: Record<string, number>;
}

interface Details {
  verdict: string;
  clusters: (Record<"segment" | "size" | "margin" | "radius" | "inside", number> &
    Record<"colour" | "title", string>)[];
  raw?: MapFrame;
}

type Outline = { color: string; width: number };
type HeatmapTrace = { x: number[]; y: number[]; z: number[][]; colorscale: [number, string][] };
type ScatterTrace = { x: number[]; y0: number; marker: { size: number; color: string; line: Outline } };

interface BarTrace {
  base: number[];
  x: number[];
  y0: number;
  width: number;
  marker: { color: string[]; line: Outline };
  text: string[];
  insidetextfont: { color: string[] };
}

interface ExplorerParts {
  lam: HTMLInputElement;
  k: HTMLInputElement;
  colour: HTMLSelectElement;
  channels: HTMLSelectElement;
  projection: HTMLSelectElement;
  preview: HTMLCanvasElement;
  video: HTMLVideoElement;
  [id: string]: HTMLElement;
}

/** Finds an element by its id. */
type Part = <Id extends string>(id: Id) => ExplorerParts[Id];
