// The types that all views share. Only the type checker reads the .d.ts files.

/** What a view has of the world outside its root. `supfl_core/views/__init__.py` explains each. */
interface Host {
  call<Name extends keyof Replies>(service: string, name: Name, args?: object): Promise<Replies[Name]>;
  plotly(): Promise<Plotly>;
  videoUrl(source: string): Promise<string>;
  cannotPlay(source: string): void;
  address(parameters: Record<string, string | number | null>): void;
  keyboard: EventTarget;
  changed(digest: string): void;
  author: string;
  queues: Map<string, EditQueue>;
  storage: Pick<Storage, "getItem" | "setItem">;
}

/** The reply to each call, by its name. Every view adds its own. */
interface Replies {
  /** Pictures, by segment in the explorer and in the order of the times in the editor. */
  thumbnails: Record<number, string>;
  curves: CurveLane[];
}

type Channels = { sensor: string; first: number; count: number };
type CurveChoice = Channels & { title: string };
type CurveLane = { title: string; paths: string[] };

interface View {
  update(data: unknown): void;
  destroy?(): void;
}

type Chart = import("./chart.js").Chart;
type AxisName = "x" | "y";
type OnSegment = (segment: number) => void;

// As much of plotly.js as the views use.

interface Plotly {
  react(element: HTMLElement, data: Trace[], layout: Figure["layout"], config: object): Promise<unknown>;
  purge(element: HTMLElement): void;
}

interface Figure {
  data: Trace[];
  layout: { width?: number; height?: number; uirevision?: string | number } & Partial<
    Record<`${AxisName}axis`, { range: number[] }>
  >;
}

interface Trace {
  meta?: string;
  x?: number[];
  y?: number[];
}

interface ClickedPoint {
  pointIndex: number;
}

/** An element, with what Plotly adds when it draws in it. */
interface PlotElement extends HTMLElement {
  on?(event: string, listener: (event: { points: ClickedPoint[] }) => void): void;
  _fullLayout?: Record<`${AxisName}axis`, PlotAxis>;
}

interface PlotAxis {
  _offset: number;
  _length: number;
  d2p(value: number): number;
}
