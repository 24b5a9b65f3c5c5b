// Plays a video from pieces of a few seconds, which are asked for as the playhead nears them.

const AHEAD = 2;

/**
 * The pieces that should be at hand at `time`, the most urgent first.
 * @param {VideoPlan} plan
 * @param {number} time
 * @param {boolean} playing
 */
export function wanted({ duration, count }, time, playing) {
  const first = Math.min(Math.floor((time / duration) * count), count - 1);
  // While paused, only the end of a piece needs the next: a decoder reads a little ahead.
  const nearEnd = ((first + 1) * duration) / count - time < 1;
  const ahead = playing ? AHEAD : Number(nearEnd);
  return Array.from({ length: Math.min(ahead + 1, count - first) }, (_, i) => first + i);
}

/**
 * Resolves to the address for `video` to play, which is empty after an error.
 * @param {HTMLVideoElement} video
 * @param {AskKernel} ask
 * @param {AbortSignal} signal
 * @param {(error: Error) => void} onError
 */
export async function stream(video, ask, signal, onError) {
  const plan = /** @type {VideoPlan} */ (await ask("plan").catch(onError));
  if (!plan) return "";
  if (!window.MediaSource?.isTypeSupported(plan.type)) {
    onError(new Error("This browser cannot play H.264 video in pieces."));
    return "";
  }
  const [source, length] = [new MediaSource(), plan.duration / plan.count];
  /** @type {SourceBuffer} */
  let buffer;
  let busy = false;

  // The browser drops pieces when it is short of memory, so it is asked which it has.
  /** @param {number} number */
  function has(number) {
    const [ranges, middle] = [buffer.buffered, (number + 0.5) * length];
    return Array.from(
      { length: ranges.length },
      (_, i) => ranges.start(i) <= middle && middle <= ranges.end(i),
    ).includes(true);
  }

  /** @param {number} number */
  async function append(number) {
    const data = await ask("piece", { number });
    if (signal.aborted) return;
    buffer.timestampOffset = number * length;
    buffer.appendBuffer(data);
    await new Promise((done) => buffer.addEventListener("updateend", done, { once: true }));
  }

  async function fill() {
    if (busy) return;
    busy = true;
    const tried = new Set();
    const next = () => wanted(plan, video.currentTime, !video.paused).find((n) => !has(n) && !tried.has(n));
    try {
      for (let number = next(); number !== undefined; number = next()) {
        tried.add(number);
        await append(number);
        if (signal.aborted) return;
      }
      // Without this the player would wait at the end for more.
      if (source.readyState === "open" && has(plan.count - 1)) source.endOfStream();
    } catch (error) {
      onError(/** @type {Error} */ (error));
    }
    busy = false;
  }

  const open = () => {
    source.duration = plan.duration;
    buffer = source.addSourceBuffer(plan.type);
    for (const type of ["seeking", "timeupdate", "play", "waiting"]) video.addEventListener(type, fill, { signal });
    fill();
  };
  source.addEventListener("sourceopen", open, { once: true });
  signal.addEventListener("abort", () => video.pause());
  return URL.createObjectURL(source);
}
