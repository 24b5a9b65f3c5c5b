// What service.py and wording.py send, and the parts of index.html.

interface Replies {
  check: Verdict;
  recovery: Band;
}

type Arrangement = import("./arrangement.js").Arrangement;
type Position = { x: number; y: number };
type Point = Position & { name: string; star: boolean };
type Attributes = Record<string, string | number>;
/** A range of λ. An open end is null. */
type Band = { ends: [number, number | null] | null; text: string };

type PlaygroundParts = Record<string, HTMLElement> &
  Record<"take" | "toggle" | "remove" | "add" | "reset", HTMLButtonElement> & {
    plane: SVGSVGElement;
    star: SVGPolygonElement;
    slider: HTMLInputElement;
  };

interface PlaygroundData {
  service: string;
  limits: { width: number; height: number; lam: number; names: string };
  start: { points: Point[]; lam: number };
  arrangement: { points: Point[]; lam: number };
  focus: string | null;
  note?: string;
  aboutConditions: boolean;
  verdict: Verdict;
  recovery: Band;
}

interface Verdict {
  link?: string | null;
  owners: Record<string, string>;
  clusters: Record<string, { size: number; colour: string }>;
  conditions: Condition[];
  window: Band;
  outcome: { kind: string; title: string; text: string; rings: Record<string, number>; costs: string[][] };
}

interface Condition {
  name: string;
  title: string;
  demand: string;
  holds: boolean;
  terms: [value: string, meaning: string][];
  finding: string;
  witness: Record<string, string> | null;
}
