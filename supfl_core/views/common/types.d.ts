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

type CurveLane = { title: string; paths: string[] };

interface View {
  update(data: unknown): void;
  destroy?(): void;
}

type Drawing = import("./drawing.js").Drawing;
type Spot = [x: number, y: number];
/** A part of a path, with its classes and its colour. */
type Shape = { d: string; look: string; colour: string };
/** What a drawing shows, and the moment of the recording that lies at a spot of it, if any. */
type Picture = { shapes: (Node | false)[]; timeAt(x: number, y: number): number | undefined };
type Pointing = { words(time: number): string; click(time: number, event: MouseEvent): void };

// What __init__.py sends for a map.
type Places = { x: number[]; y: number[] };
type Segments = { edges: number[]; centres: number[]; labels: string[] | null; colours: string[] | null };

type Figure = { data: object[]; layout: { height?: number } };

/** As much of plotly.js as the views use. */
interface Plotly {
  react(element: HTMLElement, data: object[], layout: object, config: object): Promise<unknown>;
  purge(element: HTMLElement): void;
}
