interface Clip {
  title: string;
  /** What the host turns into an address. Null while there is nothing to play. */
  source: string | null;
  start: number;
  end: number;
  /** The address of a picture to show until it plays, or "". */
  poster: string;
}

interface ClipsParts {
  play: HTMLButtonElement;
  slider: HTMLInputElement;
  clock: HTMLElement;
  clips: HTMLElement;
}
