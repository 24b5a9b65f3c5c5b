// What widget.py answers, and as much of anywidget as widget.js uses.

interface KernelReplies {
  files: Record<"name" | "html" | "css" | "widget", string> & { scripts: Record<string, string> };
  data: { video?: string };
  call: never;
  address: null;
  plotly: DataView<ArrayBuffer>;
  plan: VideoPlan;
  piece: DataView<ArrayBuffer>;
}

type AskKernel = <Kind extends keyof KernelReplies>(kind: Kind, details?: object) => Promise<KernelReplies[Kind]>;
type VideoPlan = { duration: number; count: number; type: string };
type WidgetReply = { id: string; json?: string; error?: string };

interface WidgetModel {
  on(event: string, listener: (reply: WidgetReply, buffers?: DataView<ArrayBuffer>[]) => void): void;
  send(message: object): void;
}

interface Window {
  supflPlotly?: Promise<{ default: Plotly }>;
}
