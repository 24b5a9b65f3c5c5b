// Streamlit calls a component's function again whenever its data changes. This keeps one
// instance per place on the page, so that zoom, focus and playback survive a rerun.

const mounted = new WeakMap();

export async function mount(component, address) {
  const { default: Component } = await import(address);
  const root = component.parentElement;
  if (!mounted.has(root)) mounted.set(root, { host: {} });
  const entry = mounted.get(root);
  entry.host.setStateValue = component.setStateValue;
  entry.host.setTriggerValue = component.setTriggerValue;
  entry.instance ??= new Component(root, entry.host);
  entry.instance.update(component.data);
  // Streamlit also runs this for a call that a newer one overtook, while the component lives on.
  return () =>
    setTimeout(() => {
      if (!root.isConnected && mounted.delete(root)) entry.instance.destroy?.();
    });
}
