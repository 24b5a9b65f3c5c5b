"""What correcting and reviewing gain, with a simulated reviewer who knows the true steps.

    python -m benchmarks.review [TASK ...] [--models FOLDER] [--on unmarked] [--steps 60]
    python -m benchmarks.review --speed [--models FOLDER]

The models are those of `five_marked`, from loose marks. `--models` names a folder that has them as
TASK-loose-DRAW.supfl; otherwise they are trained. Choose everything with `--on unmarked`, which
takes the train split's other recordings. The reviewer never errs, and no model is retrained.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import supfl_core as sf
from benchmarks import five_marked
from benchmarks.five_marked import f1_50, joined, matches
from supfl_core.marking import BOUNDARY, IDLE, IDLE_ENDS, Sheet
from supfl_core.marking.meaning import honouring
from supfl_core.marking.sheet import DRAGGED
from supfl_core.project.project import Project
from supfl_core.project.review import Outlook, Question

GOAL = 0.9
CURVE = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75)  # Actions for each true step.
MOST_ANSWERS = 4  # For each true step.
SPEED_TASK, SEGMENTS = "salads-video-1", 600

# From a key press to the first painted frame in which the editor has its new steps.
STOPWATCH = """(editor) => {
  window.stopwatch = new Promise((done) => addEventListener("keydown", async ({ timeStamp }) => {
    const before = editor.querySelector(".bands").innerHTML;
    do await new Promise(requestAnimationFrame);
    while (editor.ariaBusy === "true" || editor.querySelector(".bands").innerHTML === before);
    await new Promise((painted) => setTimeout(painted));
    done(performance.now() - timeStamp);
  }, { once: true, capture: true }));
}"""


class Mistake(NamedTuple):
    start: float
    end: float
    name: str


def stretch_at(steps: Sequence[Any], time: float, duration: float) -> sf.Step:
    """The step that holds a moment, or else the idle time around it."""
    for step in (step for step in steps if step.start <= time < step.end):
        return sf.Step(step.name, step.start, step.end)
    start = max((step.end for step in steps if step.end <= time), default=0.0)
    return sf.Step(IDLE, start, min((s.start for s in steps if s.start > time), default=duration))


class Recording:
    """One recording in the editor: its pins, the steps around them, and the truth."""

    def __init__(self, task: str, method: Any, video: sf.Video) -> None:
        self.method = copy(method)  # A method keeps what it read in its last video.
        self.task, self.video, self.pins = task, method.check(video), dict[str, sf.Mark]()
        self.true = joined(five_marked.truth(task)[video.name])
        self.put()

    def put(self, *marks: sf.Mark) -> None:
        self.pins |= {str(mark): mark for mark in marks}
        self.steps = joined(honouring(Sheet(self.pins), self.video, self.method).steps)

    def shown_at(self, time: float) -> sf.Step:
        return stretch_at(self.steps, time, self.video.duration)

    def true_at(self, time: float) -> sf.Step:
        return stretch_at(self.true, time, self.video.duration)

    def mistakes(self) -> list[Mistake]:
        """The stretches that have a wrong name, the longest first."""
        times = {0.0, *(time for s in (*self.steps, *self.true) for time in (s.start, s.end))}
        cuts = [*sorted(time for time in times if time < self.video.duration), self.video.duration]
        wrong = [
            Mistake(a, b, true)
            for a, b in pairwise(cuts)
            if (true := self.true_at((a + b) / 2).name) != self.shown_at((a + b) / 2).name
        ]
        return sorted(wrong, key=lambda mistake: mistake.start - mistake.end)

    def wrong(self) -> float:
        return sum(mistake.end - mistake.start for mistake in self.mistakes())

    def unmatched(self) -> list[sf.Step]:
        """The found and the true steps that count against F1@50."""
        pairs = (self.steps, self.true), (self.true, self.steps)
        return [s for a, b in pairs for s, hit in zip(a, matches(a, b), strict=True) if not hit]

    def broken(self) -> int:
        """How many marks do not lie in a step of their name."""
        said = (mark for mark in self.pins.values() if mark.name not in (BOUNDARY, IDLE_ENDS))
        return sum(self.shown_at(mark.time).name != mark.name for mark in said)

    def press(self, mistake: Mistake) -> bool:
        """A name's key in the middle, or 0 in a step that is mostly idle, if either applies."""
        middle = (mistake.start + mistake.end) / 2
        step = self.shown_at(middle)
        inside = [key for key, pin in self.pins.items() if step.start <= pin.time < step.end]
        own = [k for k in inside if self.pins[k].name == step.name and "implied" not in k]
        if mistake.name == IDLE and (
            own or mistake.end - mistake.start < (step.end - step.start) / 2
        ):
            return False
        self.pins = {
            k: pin for k, pin in self.pins.items() if k not in inside or "implied" not in k
        }
        idle = sf.Mark(step.start, IDLE), sf.Mark(step.end, IDLE_ENDS)
        self.put(*(idle if mistake.name == IDLE else [sf.Mark(middle, mistake.name)]))
        return True

    def drag(self, mistake: Mistake) -> bool:
        """Move a neighbour's boundary across the mistake, if the neighbour is what it should be."""
        step = self.shown_at((mistake.start + mistake.end) / 2)
        if mistake[:2] == (step.start, step.end):
            return False
        if mistake.start == step.start > 0:
            old, new, grown = mistake.start, mistake.end, self.shown_at(mistake.start - 1e-6)
            sides = [sf.Step(grown.name, grown.start, new), sf.Step(step.name, new, step.end)]
        elif mistake.end == step.end < self.video.duration:
            old, new, grown = mistake.end, mistake.start, self.shown_at(mistake.end)
            sides = [sf.Step(step.name, step.start, new), sf.Step(grown.name, new, grown.end)]
        else:
            return False
        if grown.name != mistake.name:
            return False
        low, high = sorted((old, new))
        self.pins = {k: pin for k, pin in self.pins.items() if not low <= pin.time <= high}
        for side in sides:
            middle, inside = (side.start + side.end) / 2, side.start <= old <= side.end
            if side.name == IDLE:
                reach = [new, middle, *[old] * inside]
                self.pins |= {f"{new}a": sf.Mark(min(reach), IDLE)}
                self.pins |= {f"{new}b": sf.Mark(max(reach), IDLE_ENDS)}
            elif not any(
                pin.name == side.name and side.start <= pin.time < side.end
                for pin in self.pins.values()
            ):
                self.pins[f"implied {middle}"] = sf.Mark(middle, side.name)
        self.pins[f"{DRAGGED}{new}"] = sf.Mark(new, BOUNDARY)
        self.put()
        return True

    def answer(self, moment: Question) -> None:
        name = self.true_at(moment.time).name
        idle = map(sf.Mark, moment.idle, (IDLE, IDLE_ENDS))
        self.put(*(idle if name == IDLE else [sf.Mark(moment.time, name)]))


def score(recordings: Sequence[Recording]) -> float:
    return f1_50(recordings[0].task, {each.video.name: each.steps for each in recordings})


def clicks(recordings: Sequence[Recording]) -> dict[str, float]:
    """A quarter as many key presses as a recording has steps, each in its worst mistake."""
    before, made, broken = score(recordings), 0, 0
    for each in recordings:
        for _ in range(round(len(each.true) / 4)):
            made += any(map(each.press, each.mistakes()))
            broken += each.broken()
    return {
        "F1@50": 100 * before,
        "gain": 100 * (score(recordings) - before),
        "clicks": made,
        "broken": broken,
    }


def answers(
    recordings: Sequence[Recording], ask: Iterator[tuple[int, Question]], who: str
) -> dict[str, float]:
    """How many answers remove a quarter and half of the wrong time. Infinite if too many."""
    wrong = [each.wrong() for each in recordings]
    left, most = [sum(wrong)], MOST_ANSWERS * sum(len(each.true) for each in recordings)
    for i, moment in islice(ask, most):
        recordings[i].answer(moment)
        wrong[i] = recordings[i].wrong()
        left.append(sum(wrong))
        if left[-1] <= left[0] / 2:
            break
    return {
        f"{who} {part}": next((n for n, x in enumerate(left) if x <= share * left[0]), np.inf)
        for part, share in (("quarter", 0.75), ("half", 0.5))
    }


def outlook(recording: Recording) -> Outlook:
    return Outlook(recording.method, recording.video, Sheet(recording.pins))


def by_queue(recordings: Sequence[Recording]) -> Iterator[tuple[int, Question]]:
    best = [outlook(each).best() for each in recordings]
    while moments := [(i, moment) for i, moment in enumerate(best) if moment]:
        i, moment = max(moments, key=lambda pair: pair[1].worth)
        yield i, moment
        best[i] = outlook(recordings[i]).best()


def at_random(recordings: Sequence[Recording]) -> Iterator[tuple[int, Question]]:
    outlooks = [outlook(each) for each in recordings]
    places = [(i, at) for i, each in enumerate(recordings) for at in range(each.video.n_segments)]
    for i, at in np.random.default_rng(0).permutation(places).tolist():
        yield i, outlooks[i].question(at)


def still_wrong(recordings: Sequence[Recording], when: str) -> dict[str, float]:
    percent = 100 / sum(each.video.duration for each in recordings)
    return {
        f"said {when}": percent * sum(outlook(each).wrong for each in recordings),
        f"true {when}": percent * sum(each.wrong() for each in recordings),
    }


def queue(fresh: Callable[[], list[Recording]]) -> dict[str, float]:
    ours, others = fresh(), fresh()
    row = still_wrong(ours, "before")
    row |= answers(ours, by_queue(ours), "queue") | still_wrong(ours, "after")
    return row | answers(others, at_random(others), "random")


def corrections(recordings: Sequence[Recording]) -> dict[str, float]:
    """Mend the longest mistake in an unmatched step, by a drag or a key, up to the goal."""
    n_steps, scores = sum(len(each.true) for each in recordings), [score(recordings)]
    while scores[-1] < GOAL and len(scores) < 2 * n_steps:
        each = max(recordings, key=lambda each: len(each.unmatched()))
        bad = each.unmatched()
        telling = [m for m in each.mistakes() if any(s.start <= m.start < s.end for s in bad)]
        worst = (telling or each.mistakes())[0]
        if not (each.drag(worst) or each.press(worst)):  # I where idle time starts, and at its end.
            scores.append(scores[-1])
            each.put(sf.Mark(worst.start, IDLE), sf.Mark(worst.end, IDLE_ENDS))
        scores.append(score(recordings))
    curve = {f"{x:g}": 100 * scores[min(round(x * n_steps), len(scores) - 1)] for x in CURVE}
    actions = len(scores) - 1 if scores[-1] >= GOAL else np.inf
    return {"steps": n_steps, "actions": actions, "by hand": by_hand(recordings), **curve}


def by_hand(recordings: Sequence[Recording]) -> int:
    """The presses that reach the goal with no model, each at the exact start of a step.

    The longest steps come first. A step runs to the next press, and takes a second one at its end
    only where it would not match otherwise.
    """
    every = [(each.video, step) for each in recordings for step in each.true]
    every.sort(key=lambda pair: pair[1].start - pair[1].end)
    for count in range(1, len(every) + 1):
        presses, found = count, dict[str, Sequence[Any]]()
        for video in (each.video for each in recordings):
            own = sorted((s for v, s in every[:count] if v is video), key=lambda s: s.start)
            ends = [*(step.start for step in own[1:]), video.duration]
            run_on = [sf.Step(s.name, s.start, end) for s, end in zip(own, ends, strict=False)]
            fits = [matches([long], [s])[0] for long, s in zip(run_on, own, strict=True)]
            found[video.name] = [a if ok else b for a, b, ok in zip(run_on, own, fits, strict=True)]
            presses += fits.count(False)
        if f1_50(recordings[0].task, found) >= GOAL:
            break
    return presses


def model_of(one: five_marked.Draw, models: Path | None) -> Any:
    if models:
        return sf.load_method(models / f"{one.task}-loose-{one.number}.supfl")
    return five_marked.train(one, *five_marked.annotations(one, "loose"))[0]


def speed(options: argparse.Namespace) -> None:
    """A key in a pale step against a move of Explore's λ. They take turns, on one recording."""
    from benchmarks.app import PAUSE, press, there_and_back
    from tests.browser.driver import new_page, running_app, running_browser
    from tests.browser.editor import Editor
    from tests.browser.explorer import Explorer

    one = five_marked.draw(SPEED_TASK, options.draw)
    method = model_of(one, options.models)
    with five_marked.folder_of(SPEED_TASK, one.scored) as folder, TemporaryDirectory() as home:
        workspace = sf.Workspace(Path(home))
        task = sf.load_task(folder, spec=method.spec, workspace=workspace)
        video = min(task.videos, key=lambda video: abs(video.n_segments - SEGMENTS))
        Project(task, workspace).add_model(method)
        with running_browser() as browser, running_app(Path(home)) as (address, _):
            editor = Editor.open(new_page(browser), address, folder, video=video.name)
            page = new_page(browser)
            page.goto(f"{address}/explore?{urlencode({'task': folder, 'video': video.name})}")
            explorer = Explorer(page).ready().drag_to(0.05)
            explorer.slider.focus()
            times = []
            for i, key in enumerate(there_and_back("PageUp", "PageDown") * 3):
                drag = press(page, key, explorer.box.element_handle(), PAUSE)
                editor.seek(0.1 + 0.045 * i).page.wait_for_timeout(1000 * PAUSE)
                editor.part("editor").evaluate(STOPWATCH)
                editor.press(str(1 + i % 9))
                times.append([editor.page.evaluate("window.stopwatch"), *drag])
                editor.saved().press("z").saved()
    key, drag, confirmed = np.median(times[6:], axis=0)  # The first six warm up.
    print(f"{video.n_segments} segments. A key: {key:.0f} ms. λ: {drag:.0f} ms to the repaint")
    print(f"({key / drag:.1f}×), and {confirmed:.0f} ms to the answer ({key / confirmed:.1f}×).")


def measure(task: str, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    one = five_marked.draw(task, options.draw)
    method = model_of(one, options.models)
    names = one.unmarked if options.on == "unmarked" else one.scored
    names = np.random.default_rng(0).permutation(names).tolist()
    counts = np.cumsum([len(five_marked.truth(task)[name]) for name in names])
    names = names[: np.searchsorted(counts, options.steps) + 1]
    with five_marked.folder_of(task, names) as folder:
        videos = sf.load_task(folder, spec=method.spec).videos

        def fresh() -> list[Recording]:
            return [Recording(task, method, video) for video in videos]

        parts: dict[str, Callable[[], dict[str, float]]] = {
            "clicks": lambda: clicks(fresh()),
            "queue": lambda: queue(fresh),
            "corrections": lambda: corrections(fresh()),
        }
        return {part: parts[part]() for part in options.parts}


def main() -> None:
    parser, parts = argparse.ArgumentParser(description=__doc__), ["clicks", "queue", "corrections"]
    parser.add_argument(
        "tasks", nargs="*", default=five_marked.VIDEO_TASKS + five_marked.ARRAY_TASKS
    )
    parser.add_argument("--models", type=Path)
    parser.add_argument("--draw", type=int, default=0)
    parser.add_argument("--on", choices=("test", "unmarked"), default="test")
    parser.add_argument("--steps", type=int, default=60, help="take recordings up to so many steps")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--speed", action="store_true", help="time a key press in Chromium")
    options = parser.parse_args()
    if options.speed:
        speed(options)
        return
    results = {}
    for task in options.tasks:
        results[task] = measure(task, options)
        print(task, results[task], file=sys.stderr, flush=True)
    for part in options.parts:
        table = pd.DataFrame({task: result[part] for task, result in results.items()}).T
        table.loc["mean"] = table.mean()
        print(table.round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
