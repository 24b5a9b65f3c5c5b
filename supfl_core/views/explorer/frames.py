"""Answers as the plain data that the explorer's script draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from supfl_core import plots
from supfl_core.base.arrays import Floats
from supfl_core.base.colours import COLOURS, of_chapters, of_picks
from supfl_core.base.summary import Summary, how_sure
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.plots.path import path_curves, path_picture
from supfl_core.plots.timelines import stretch_changes, timeline_changes
from supfl_core.project.explore import Answer, Exploration, Lead, distances_to_picks
from supfl_core.project.explore_long import LongExploration, Window
from supfl_core.scores.picks import SCORE_TITLES, available_scores, runs, score
from supfl_core.selection import LamPath
from supfl_core.theory import Conditions

Frame = dict[str, Any]
_MOST_LABELS = 300


def frame(exploration: Exploration, answer: Answer, steps: Sequence[str]) -> Frame:
    """All that changes on the page from one answer to the next. See also `on_stretch`."""
    video, summary = exploration.video, answer.summary
    clusters = None if isinstance(exploration, LongExploration) else answer.clusters
    colours = of_chapters(video, summary.chapters, steps)
    return {
        "k": summary.k,
        "picks": summary.representatives.tolist(),
        "cards": [(step.name, how_sure(step)) for step in summary.steps] or [("Idle", "")],
        "colours": [COLOURS[code] for code in colours],
        "scores": available_scores(video, summary),
        "missed": () if video.steps is None else score(video, summary).missed,
        "timeline": timeline_changes(video, summary, clusters, steps),
        "map": clusters and map_frame(video, exploration.embedding, clusters, steps),
    }


def on_stretch(whole: Frame, stretch: Window, steps: Sequence[str]) -> Frame:
    """A long recording's frame, with ADMM's clusters and the picks' cards for one stretch."""
    video, clusters = stretch.exploration.video, stretch.answer.clusters
    inside = slice(
        *np.searchsorted(whole["picks"], stretch.first + np.array([0, video.n_segments]))
    )
    timeline = whole["timeline"] | stretch_changes(video, clusters, steps)
    for bars in (trace for trace in timeline.values() if len(trace.get("text", ())) > _MOST_LABELS):
        # Plotly measures every label, although next to none of so many would fit.
        starts = np.array(bars["base"])
        near = (starts < video.edges[-1]) & (starts + bars["x"] > video.edges[0])
        bars["text"] = np.where(near, bars["text"], "").tolist()
    return whole | {
        **{name: whole[name][inside] for name in ("picks", "cards", "colours")},
        "timeline": timeline,
        "map": map_frame(video, stretch.exploration.embedding, clusters, steps),
    }


def map_frame(video: Video, embedding: Floats, clusters: Summary, steps: Sequence[str]) -> Frame:
    """The clusters, with the assignment as runs of (length, pick's number) to keep it short."""
    picks, stretches = clusters.representatives, runs(clusters.assignment)
    owners = np.searchsorted(picks, clusters.assignment[stretches[:, 0]])
    distance = distances_to_picks(embedding, clusters).astype(np.float64)
    unit = float(distance.max()) / 9999 or 1.0
    return {
        "lam": clusters.lam,
        "picks": picks.tolist(),
        "tones": of_picks(video, picks, steps).tolist(),
        "runs": np.column_stack([stretches[:, 1] - stretches[:, 0], owners]).tolist(),
        "distance": np.rint(distance / unit).astype(int).tolist(),
        "unit": unit,
        "scores": available_scores(video, clusters),
    }


def path_frames(
    exploration: Exploration,
    path: LamPath,
    answers: Sequence[Answer],
    lead: Lead,
    steps: Sequence[str],
) -> Frame:
    pieces: list[Frame] = [
        frame(exploration, answer, steps) | {"low": piece.low, "high": piece.high, "k": piece.k}
        for piece, answer in zip(path.pieces, answers, strict=True)
    ]
    scores = [piece["map"]["scores"] if lead == "admm" else piece["scores"] for piece in pieces]
    name = "overlap_f1" if "overlap_f1" in scores[0] else "mark_f1"
    name = name if exploration.in_time else "f1"
    values = [each[name] for each in scores] if scores[0] else None
    curves = path_curves(path, values, score_name=f"{SCORE_TITLES[name]} (%)")
    picture = path_picture(path, exploration.video, colours=plots.step_colours(steps))
    return {
        "pieces": pieces,
        "curves": curves.update_layout(height=picture.layout.height),
        "picture": picture,
    }


def title(exploration: Exploration, segment: int) -> str:
    """A segment's time, or a point's row, with its label."""
    video = exploration.video
    place = timestamp(video.centres[segment]) if exploration.in_time else f"Row {segment}"
    between = " " if exploration.in_time else " · "
    return place if video.labels is None else f"{place}{between}{video.labels[segment]}"


def cluster_rows(
    exploration: Exploration, conditions: Conditions, steps: Sequence[str]
) -> list[Frame]:
    video = exploration.video
    picks = np.array([cluster.representative for cluster in conditions.clusters])
    rows = []
    for cluster, code in zip(conditions.clusters, of_picks(video, picks, steps), strict=True):
        members = conditions.assignment == cluster.representative
        rows.append(
            {
                "segment": cluster.representative,
                "colour": COLOURS[code],
                "title": title(exploration, cluster.representative),
                "size": cluster.size,
                "margin": cluster.margin,
                "radius": cluster.radius,
                "inside": float(np.mean(conditions.intra_slack[members] >= 0)),
            }
        )
    return rows
