interface StreamlitComponent {
  parentElement: ShadowRoot;
  data: unknown;
  setTriggerValue(name: string, value: string): void;
}

interface Window {
  Plotly?: Plotly;
}
