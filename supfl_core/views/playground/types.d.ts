// What __init__.py sends, and the parts of index.html.

interface Replies {
  check: Verdict;
  recovery: Band;
}

type Playground = import("./main.js").default;
type Position = { x: number; y: number };
type Point = Position & { name: string; star: boolean };
/** A range of λ. An open end is null. */
type Band = { ends: [number, number | null] | null; text: string };
/** Sets up a part of the playground, and returns the function that redraws it. */
type Panel = (parts: PlaygroundParts, playground: Playground, limits: PlaygroundData["limits"]) => () => void;

type PlaygroundParts = Record<string, HTMLElement> &
  Record<"take" | "toggle" | "remove" | "add" | "reset", HTMLButtonElement> & {
    plane: SVGSVGElement;
    slider: HTMLInputElement;
  };

interface PlaygroundData extends Record<"start" | "arrangement", { points: Point[]; lam: number }> {
  service: string;
  revision?: number;
  limits: { width: number; height: number; lam: number; names: string };
  focus: string | null;
  note?: string;
  aboutConditions: boolean;
  replies: Pick<Replies, "check" | "recovery">;
}

interface Verdict {
  link: string | null;
  clusters: { star: string; members: string[]; colour: string }[];
  conditions: Condition[];
  window: Band;
  outcome: { kind: string; title: string; text: string; rings: Record<string, number>; costs: string[][] };
}

interface Condition extends Record<"name" | "title" | "demand" | "finding", string> {
  holds: boolean;
  terms: [value: string, meaning: string][];
  /** The rival of its tightest inequality, and then the points that it is measured to. */
  involved: string[];
}
