// What __init__.py sends, what the drawings read, and the parts of index.html.

interface Replies {
  open: Scene;
  answer: SolvedFrame;
  path: Piece[];
  theorem: Theorem | null;
  map: Points;
  figures: Figure[];
  code: string;
}

type Link = Record<string, string | number | null>;
/** A step's name, its number as `sign`, its colour, and the colour of text on that. */
type Badge = Record<"name" | "sign" | "colour" | "ink", string> & { sure?: string };
type Span = Badge & { start: number; end: number };
type Points = Places & { projection: string; waiting?: boolean };
type Painter = (shown: Shown, drawing: Drawing) => Picture | null;

interface Scene extends Segments {
  /** The *points* are every so many segments. */
  stride: number;
  inTime: boolean;
  steps: Badge[];
  truth: Span[];
  marks: (Badge & { time: number })[];
  epochs: number[];
  hasPictures: boolean;
  curves: string[];
  scoreTitles: Record<string, string>;
  warning: string;
  segment: number | null;
  frame: SolvedFrame;
}

interface Frame {
  k: number;
  picks: (Badge & { segment: number; size: number })[];
  runs: [first: number, end: number, pick: number][];
  distance: number[];
  scores: Record<string, number>;
  missed: string[];
}

/** The answer for every λ from `low` to `high`. */
type Piece = Frame & { low: number; high: number };

interface SolvedFrame extends Frame {
  /** Null where no λ gives these picks. */
  lam: number | null;
  /** Null for the model's own steps, which have no margins. */
  marginLam: number | null;
  link: Record<string, string | null>;
  status: string;
  reasons: Record<string, string>;
  warning?: string;
}

interface Theorem {
  holds: boolean;
  verdict: string;
  /** `counts` goes by cluster, and `broken` by point. */
  conditions: { title: string; counts: number[]; broken: number[] }[];
}

interface Shown extends Pick<SolvedFrame, "link" | "reasons"> {
  scene: Scene;
  frame: Frame;
  theorem: Theorem | null;
  points: Points | null;
  colourBy: string;
  /** Each point's pick, its distance from it, and each pick's points. */
  owners: number[];
  distance: number[];
  members: number[][];
  lam: number | null;
  margins: number[] | null;
  /** The distance at which the margins' axis ends. */
  reach: number;
  segment: number | null;
  time: number | null;
  /** The pick of the current segment. */
  chosen: number;
}

type ExplorerParts = Record<string, HTMLElement> &
  Record<"lam" | "k" | "epoch", HTMLInputElement> &
  Record<"colour" | "channels" | "projection" | "space" | "scoreName", HTMLSelectElement> &
  Record<"reset" | "play" | "intervals", HTMLButtonElement> & { video: HTMLVideoElement; path: HTMLDetailsElement };
