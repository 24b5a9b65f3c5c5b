interface Clip {
  title: string;
  source: string | null;
  start: number;
  end: number;
  poster: string;
}

interface ClipsParts {
  play: HTMLButtonElement;
  slider: HTMLInputElement;
  clock: HTMLElement;
  clips: HTMLElement;
}
