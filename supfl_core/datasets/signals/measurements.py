"""One way to read a table of measurements: give each column a role, then read, or ask.

A column is the clock ("time"), or numbers the frames, or tells tracks or recordings apart, or holds
the labels, or counts rows, or is ignored, or is a channel. The settings go first, then a column's
title together with its values. What counts or names rows is never a channel unasked, since a model
would learn the answer from it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import FormatError, RolesError, TablePreview
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes, check_step_count
from supfl_core.base.notes import Notes, listed
from supfl_core.base.signals import Signal, held
from supfl_core.datasets.options import CLOCK_UNITS, SignalSettings
from supfl_core.datasets.parsing.cells import TIME_WORDS, role_of, seconds_in, words_of
from supfl_core.datasets.parsing.columns import Column, no_numbers, unwrapped
from supfl_core.datasets.parsing.text import folded
from supfl_core.datasets.signals.tables import Table

_FEWEST_RISES = 20  # In fewer rows, any measurement may only rise.
_SHOWN_ROWS = 5
_SURE_RECORDINGS = {"recording", "video", "take", "clip", "file", "filename", "set"}
# The trackers' own defaults: DeepLabCut's pcutoff, MediaPipe's visibility, SLEAP's peak threshold.
_LEAST_SURE = {"likelihood": 0.6, "visibility": 0.5, "score": 0.2, "confidence": 0.2, "conf": 0.2}
_LIKE_A_DATE = 1e9  # Seconds. A clock with an arbitrary start is put there, far from any 0.


@dataclass(frozen=True, eq=False)
class Measurements:
    """One recording's rows of a table.

    Attributes:
        values: (rows, d), a column for each of the `channels`.
        seconds: (rows,) ascending, if the table has a clock.
        frames: (rows,) ascending, if it has no clock and numbers its frames.
        fps: The rows or frames a second, if the file states them.
        labels: The name of each row's step, if the table has them.
        is_pose: Whether a tracker made it from a video.
        shares_file: Whether `path` is not just this recording's file.
        preview: The top of its table, with the columns' roles.
    """

    path: Path
    channels: tuple[str, ...]
    values: Floats
    seconds: Floats | None
    frames: Floats | None
    fps: float | None
    labels: Column | None
    is_pose: bool
    shares_file: bool
    preview: TablePreview

    @property
    def n_frames(self) -> int:
        return len(self.values) if self.frames is None else int(self.frames[-1]) + 1

    def signal(self, name: str, fps: float) -> Signal:
        """The rows as a signal. `fps` is the rate of its frames or rows, where it has no clock."""
        times = self.seconds if self.frames is None else self.frames / fps
        first, duration = 0.0 if times is None else float(times[0]), len(self.values) / fps
        if times is not None and len(steps := np.diff(times)):
            step = steps[steps <= 1.6 * np.median(steps)].mean()  # Without the gaps.
            fps = float(f"{1 / step:.4g}")
            duration = float(times[-1]) - first + 1 / fps
        reader = partial(held, None if times is None else times - first, self.values)
        return Signal(
            name, fps, duration, first, self.channels, self.path, None, self.shares_file, reader
        )

    def steps(self, signal: Signal, names_by_id: Mapping[str, str]) -> tuple[Step, ...]:
        """A step for each run of rows with one label, on the clock that `signal` has been given."""
        if self.labels is None:
            return ()
        times, starts = signal.read(copy=False)[0], [0, *_changes(self.labels) + 1]
        check_step_count(len(starts), f"The column {self.labels.title!r} of {self.path}")
        edges = np.append(times[starts], times[-1] + 1 / signal.fps).clip(0).tolist()
        runs = zip((_text(self.labels, row) for row in starts), edges, edges[1:], strict=False)
        return tuple(Step(names_by_id.get(n, n), start, end) for n, start, end in runs if n and end)


def read_measurements(
    signal: str,
    tables: Mapping[str, Table],
    whole: Collection[str],
    stated: SignalSettings,
    notes: Notes,
) -> dict[str, Measurements]:
    """A signal's tables, given by their files' names, as measurements by recording.

    The tables are read together, so that all get the same channels. Those of the recordings in
    `whole` belong to a video, and are not split into recordings unasked.
    """
    trends = {(key, _trend(c)) for table in tables.values() for key, c in table.columns.items()}
    rising = {key for key, trend in trends if trend > 0 and (key, -1) not in trends}
    readers = {
        name: _Reader(signal, table, stated, rising, name in whole, notes)
        for name, table in tables.items()
    }
    tracks = sorted({track for reader in readers.values() for track in reader.tracks})
    tracks = tracks if any(reader.has_several_tracks for reader in readers.values()) else []
    parts = [(name, *part) for name, reader in readers.items() for part in reader.parts(tracks)]
    distinct = len({part or name for name, part, _ in parts}) == len(parts)
    found: dict[str, Measurements] = {}
    order = parts[0][2].channels
    for name, part, one in parts:
        if one.channels != order and sorted(one.channels) == sorted(set(order)):
            columns = [one.channels.index(channel) for channel in order]
            one = replace(one, channels=order, values=one.values[:, columns])
        found[part if part and distinct else f"{name}_{part}" if part else name] = one
    return found


class _Reader:
    """One table, with a role for each column. Both go by the column's key: its title or number."""

    def __init__(
        self,
        signal: str,
        table: Table,
        stated: SignalSettings,
        rising: Collection[str],
        whole: bool,
        notes: Notes,
    ) -> None:
        self.signal, self.table, self.stated, self.notes = signal, table, stated, notes
        self.columns, self.fps = table.columns, table.fps
        self.n_rows = max((len(one.values) for one in self.columns.values()), default=0)
        if not self.n_rows:
            raise no_numbers(table.path)
        self.roles = {key: _suggested(one, key in rising) for key, one in self.columns.items()}
        self._take_stated()
        self._settle_clock()
        self._settle_identities(whole)
        self._settle_labels()
        if not self._keys("channel"):
            cause = "its columns all count or name the rows, so which is a channel"
            raise self.question(cause, "channels", self._keys("counter"))
        told = {
            "counter": "Columns that count rows or time, or only rise, are no channels",
            "ignore": "Columns of names or ids are no channels (`label` would make one the steps)",
        }
        for role, decision in told.items():
            if keys := [key for key in self._keys(role) if key not in self.given]:
                notes.add(decision, *keys)

    def _keys(self, role: str) -> list[str]:
        return [key for key, own in self.roles.items() if own == role]

    def _demote(self, role: str, to: str, keep: Collection[str] = ()) -> None:
        self.roles |= {key: to for key in self._keys(role) if key not in keep}

    def _take_stated(self) -> None:
        """A role that the settings give to some columns, or to none, is taken from all others."""
        self.given: dict[str, str] = {}
        known = {str(i): key for i, key in enumerate(self.columns)}
        known |= {folded(key): key for key in self.columns}
        for role, names in self.stated.columns.items():
            if role not in ("unit", "ignore", "channels"):
                self._demote(role, "counter" if role in ("time", "frame") else "ignore")
            for name in names if role != "unit" else ():
                is_text = (key := known.get(folded(name))) and self.columns[key].names is not None
                if key and not (is_text and role in ("time", "frame", "channels")):
                    self.given[key] = role.removesuffix("s")
                elif role != "ignore":
                    raise self.question(f"no column {name!r} can be its {role}", role)
        if "frame" in self.given.values():
            self._demote("time", "counter")
        self.roles |= self.given

    def _settle_clock(self) -> None:
        """Leave at most one column that places the rows: the time, or else the frame."""
        titled, frames = self._keys("time"), self._keys("frame")
        rate = next((one for key, one in self.columns.items() if folded(key) == "fps"), None)
        if frames and rate and np.ptp(rate.values) == 0 < rate.values[0] and not self.given:
            self.fps, titled = float(rate.values[0]), []  # OpenSeeFace's time is that of tracking.
        clocks = [key for key in titled if len(_changes(self.columns[key]))]
        if not (titled or frames or "time" in self.stated.columns):
            clocks = [key for key in self._keys("counter") if self._passes_for_clock(key)]
        elif titled and not (clocks or frames or self.fps):
            raise FormatError(
                f"{self.table.path}: the column {titled[0]!r} has no times that advance. Write "
                "them as seconds, as 00:01:23.5 or as 2024-05-31 14:01:23.5."
            )

        def merit(key: str) -> tuple[bool, float, bool]:
            # Sensor Logger counts seconds_elapsed from one tap, for all its sensors.
            column = self.columns[key]
            fine = round(len(_changes(column)) / self.n_rows, 1)
            return key == "seconds_elapsed", fine, self._unit(key) is not None

        best = sorted(clocks, key=merit, reverse=True)[:1] if len(clocks) > 1 else clocks
        self._demote("time", "counter")
        self.roles |= dict.fromkeys(best, "time")
        sub_frames = self.fps and any(words_of(key) == ("sub", "frame") for key in self.columns)
        self._demote("frame", "counter", [] if best or sub_frames else frames[:1])
        for key in best:
            self.notes.add(f"Signals were timed by their column {key!r}", self.signal)

    def _passes_for_clock(self, key: str) -> bool:
        """Whether a rising column with no such title holds dates, or fractions of seconds."""
        column, is_first = self.columns[key], key == next(iter(self.columns))
        if role_of(key) or not len(_changes(column)):
            return False
        has_unit = re.search(r"[(\[][mμµun]?s(ec\w*)?[)\]]", key)
        fractions = is_first and not (self.fps or self.stated.fps) and _step(column.values) < 1
        return bool(has_unit or _unit_of_dates(column.values) or fractions)

    def _unit(self, key: str) -> float | None:
        """The seconds in one unit of a clock, or None where its numbers could mean several."""
        column, stated = self.columns[key], self.stated.columns.get("unit")
        if column.unit == "clock":
            return 1.0
        if unit := seconds_in(stated[0] if stated else f"{key} {column.unit}"):
            return unit
        step, rate = _step(column.values), self.fps or self.stated.fps
        if rate and abs((power := np.log10(rate * step)) - round(power)) < 0.05:
            return float(10.0 ** -round(power))
        if key == "SampleTimeFine":  # Microseconds from an Xsens DOT, else 10,000 a second.
            return 1e-6 if step > 2000 else 1e-4
        return _unit_of_dates(column.values) or (1.0 if step < 1.5 else None)

    @cached_property
    def places(self) -> Floats | None:
        """(rows,) each row's seconds or frame, with NaN where it has none."""
        for key in self._keys("time"):
            values, unit = self.columns[key].values.astype(float, copy=False), self._unit(key)
            if unit is None:
                cause = f"its column {key!r} advances by {_step(values):g} a row, but in which unit"
                raise self.question(cause, "unit", CLOCK_UNITS)
            if key == "SampleTimeFine":
                return unwrapped(values, 2**32) * unit + _LIKE_A_DATE
            return np.where(np.isfinite(values), values * unit, np.nan)
        frames = next((self.columns[key].values for key in self._keys("frame")), None)
        return None if frames is None else frames.astype(float) - (np.nanmin(frames) == 1)

    def _settle_identities(self, whole: bool) -> None:
        """Keep the columns that do tell tracks or recordings apart."""
        places = self.places
        for key in {*self._keys("track"), *self._keys("recording")} - self.given.keys():
            changes = _changes(self.columns[key])
            if 3 * len(changes) > self.n_rows:  # The rows take turns.
                self.roles[key] = "track"
            elif self.roles[key] == "recording" or (folded(key) == "id" and self._keys("time")):
                runs_on = places is not None and _runs_on(places, changes)
                apart = words_of(key)[0] in _SURE_RECORDINGS or not runs_on
                self.roles[key] = "recording" if len(changes) and apart and not whole else "ignore"
        self.recordings, self.recording_of = self._groups("recording", "_")
        self.tracks, self.track_of = self._groups("track", " ")
        self.has_several_tracks = False
        if places is not None and 1 < len(self.tracks) <= self.n_rows / 4:
            moments = np.column_stack([self.recording_of, places, self.track_of])
            moments = moments[np.isfinite(places)]
            alone, together = (len(np.unique(moments[:, :n], axis=0)) for n in (2, 3))
            named = all(self.columns[key].names for key in self._keys("track"))
            take_turns = named and 3 * np.count_nonzero(np.diff(self.track_of)) > self.n_rows
            self.has_several_tracks = bool(take_turns or alone < together > 0.99 * len(moments))
        for key in set(self._keys("track")) - self.given.keys():
            column = self.columns[key]
            if not (self.has_several_tracks or column.names is not None or _lasts(column)):
                self.roles[key] = "counter" if _trend(column) > 0 else "channel"
                self.tracks, self.track_of = self._groups("track", " ")

    def _groups(self, role: str, joint: str) -> tuple[list[str], Ints]:
        """The names that the columns of a role give, and (rows,) each row's index into them."""
        if not (columns := [self.columns[key] for key in self._keys(role)]):
            return [""], np.broadcast_to(0, self.n_rows)
        together = np.zeros(self.n_rows, np.int64)
        for column in columns:
            values, codes = np.unique(column.values, return_inverse=True)
            together = together * len(values) + codes
        _, firsts, groups = np.unique(together, return_index=True, return_inverse=True)
        return [joint.join(_text(one, row) for one in columns) for row in firsts], groups

    def _settle_labels(self) -> None:
        """Columns of labels must agree on where the steps change. Names go before ids."""
        columns = [self.columns[key] for key in self._keys("label")]
        flags = [one for one in columns if not one.names and re.match("label.", one.title, re.I)]
        if len(flags) > 1 and np.isin(on := np.nan_to_num([f.values for f in flags]), (0, 1)).all():
            names = tuple(re.sub(r"^label[\W_]*", "", one.title, flags=re.I) for one in flags)
            joined = Column("label…", np.where(on.any(axis=0), on.argmax(axis=0), np.nan), names)
            columns = [joined, *(one for one in columns if one not in flags)]
        columns = [one for one in columns if not np.isnan(one.values).all()]
        columns = [one for one in columns if len(_changes(one))] or columns
        self.labels = min(columns, key=lambda one: one.names is None, default=None)
        if len({_changes(one).tobytes() for one in columns}) > 1:
            decision = "Columns of labels that disagree were not read as steps; `label` picks one"
            self.notes.add(decision, *(one.title for one in columns))
            self.labels = None
        elif self.labels:
            decision = f"The labels in column {self.labels.title!r} were read as steps"
            self.notes.add(decision, self.signal)

    def _without_poor_points(self) -> tuple[dict[str, Floats], bool]:
        """The channels, with NaN for each x, y and z that its tracker doubts, and if it says so."""
        channels = {key: self.columns[key].values for key in self._keys("channel")}
        points, is_pose = defaultdict(list), "coords" in self.columns
        for key in channels:
            if {"x", "y", "z"} & set(words := words_of(key)):
                points[tuple(word for word in words if word not in ("x", "y", "z"))].append(key)
        for key, sure in list(channels.items()):
            kind = next((word for word in words_of(key) if word in _LEAST_SURE), "")
            doubted = points.get(tuple(word for word in words_of(key) if word != kind), [])
            if kind and len(doubted) > 1 and folded(key) != "score":
                least, is_pose = self.stated.min_likelihood, True
                poor = sure < (least := _LEAST_SURE[kind] if least is None else least)
                channels |= {axis: np.where(poor, np.nan, channels[axis]) for axis in doubted}
                if poor.any():
                    decision = f"Points with a {kind} below {least:g} count as gaps"
                    self.notes.add(f"{decision} (`min_likelihood` sets another)", self.signal)
        if {"success", "confidence"} <= channels.keys():  # OpenFace writes zeros for no face.
            lost, is_pose = channels["success"] == 0, True
            channels = {key: np.where(lost, np.nan, values) for key, values in channels.items()}
        return channels, is_pose

    def parts(self, tracks: Sequence[str]) -> Iterator[tuple[str, Measurements]]:
        """Each recording's name, or "" for the only one. Each of the `tracks` gets its channels."""
        channels, is_pose = self._without_poor_points()
        with np.errstate(over="ignore"):
            values = np.stack(list(channels.values()), axis=1, dtype=np.float32)
        numbered = not any(one.title for one in self.columns.values())
        own_names = [str(i) if numbered else key for i, key in enumerate(channels)]
        names = tuple(f"{track} {name}".lstrip() for track in tracks or [""] for name in own_names)
        path, several, top = self.table.path, len(self.recordings) > 1, self.preview()
        shared = several or path.suffix.lower() == ".json"
        # Under one clock for all recordings, each starts with its first row. Dates wait for the
        # other signals.
        clock = self.places if several else None
        runs_on = clock is not None and clock[0] < _LIKE_A_DATE / 10 and np.diff(clock).min() >= 0
        for index, recording in enumerate(self.recordings):
            rows = self._in_order(np.flatnonzero(self.recording_of == index), bool(tracks))
            every = len(rows) == self.n_rows and (rows[1:] > rows[:-1]).all()
            own = values if every else values[rows]
            places = self.places if every or self.places is None else self.places[rows]
            if places is not None and tracks:
                places, firsts, at = np.unique(places, return_index=True, return_inverse=True)
                size, remedy = 4 * len(places) * len(names), "Join or delete tracks."
                check_bytes(size, MAX_ARRAY_BYTES, f"The tracks of {path}", remedy)
                slots = np.array([tracks.index(track) for track in self.tracks])
                wide = np.full((len(places), len(tracks), own.shape[1]), np.nan, np.float32)
                wide[at, slots[self.track_of[rows]]] = own
                own, rows = wide.reshape(len(places), -1), rows[firsts]
            elif places is not None:
                places = _spread(places)
            if places is not None and runs_on:
                places = places - places[0]
            labels = self.labels and replace(self.labels, values=self.labels.values[rows])
            seconds, frames = (places, None) if self._keys("time") else (None, places)
            found = Measurements(
                path, names, own, seconds, frames, self.fps, labels, is_pose, shared, top
            )
            yield recording if several else "", found

    def _in_order(self, rows: Ints, has_tracks: bool) -> Ints:
        """A recording's rows in order of time. Asks where they may be several series."""
        texts = [key for key in self._keys("ignore") if key not in self.given]
        turns = [key for key in texts if _takes_turns(self.columns[key])]
        if turns and not has_tracks and "track" not in self.stated.columns:
            cause = f"its rows take turns by {turns[0]!r}, so is that a track with several rows"
            raise self.question(cause, "track", [turns[0], ""])
        if self.places is None or (self.places[1:] > self.places[:-1]).all():
            return rows
        steps = np.diff(places := self.places[rows])
        if not (known := np.isfinite(places)).any():
            raise FormatError(f"{self.table.path} has rows with no times. Fill them in.")
        if not has_tracks:
            # Where the time starts again, the rows add up to more time than they span.
            covered = np.count_nonzero(steps > 0) * _step(places)
            few_falls = 0 < np.count_nonzero(steps < 0) <= len(rows) / 20
            if few_falls and covered > 1.1 * np.ptp(places[known]):
                cause = "its time starts again, so which column tells its several recordings apart"
                raise self.question(cause, "recording", texts)
            if self._keys("frame") and len(np.unique(places[known])) < 0.99 * known.sum():
                cause = "it has several rows for a frame, so which column tells their tracks apart"
                raise self.question(cause, "track", texts)
        if not known.all() or (not has_tracks and (steps < 0).any()):
            decision = "Rows were put in order of time, and those without one left out"
            self.notes.add(decision, self.table.path.name)
        return rows[np.argsort(places, kind="stable")[: known.sum()]]

    def preview(self) -> TablePreview:
        rows = range(min(self.n_rows, _SHOWN_ROWS))
        cells = [[_text(column, row) for column in self.columns.values()] for row in rows]
        return TablePreview(self.signal, self.table.path.name, dict(self.roles), cells)

    def question(self, cause: str, role: str, answers: Sequence[str] = ()) -> RolesError:
        example = listed(f'"{answer}"' for answer in answers) or "its title"
        return RolesError(
            f"{self.table.path}: {cause}? Set `signal_columns`: in task.toml, that is `{role}` "
            f"under [signals.{self.signal}.columns], as {example}.",
            [f"{self.signal}.{role}={answer}" for answer in answers],
            self.preview(),
        )


def _suggested(column: Column, only_rises: bool) -> str:
    """The role that a column's title and values suggest, whatever the others are."""
    role, is_text = role_of(column.title), column.names is not None
    if column.unit == "clock" or role == "time":
        return "time" if not is_text else "ignore"
    if TIME_WORDS.intersection(words_of(column.title)) and role != "counter" and not is_text:
        steps = np.diff(column.values)
        if np.count_nonzero(steps > 0) > 20 * np.count_nonzero(steps < 0) + 1:
            return "time"
        if column.title == "SampleTimeFine":  # Xsens leaves it empty where it has none.
            return "counter"
    is_whole = role and (is_text or not (np.nan_to_num(column.values) % 1).any())
    if role == "label":
        is_sure = folded(column.title).startswith(("label", "class"))
        if is_whole and (is_sure or is_text or _lasts(column)):
            return "label" if _lasts(column) else "ignore"
        if folded(column.title) == "label":
            return "ignore"
    elif role == "frame":
        return "frame" if is_whole and not is_text and len(_changes(column)) else "counter"
    elif is_whole:
        return role
    return "ignore" if is_text else "counter" if only_rises else "channel"


def _trend(column: Column) -> int:
    """1 for a column that only rises, or counts and wraps round; -1 if it falls; else 0."""
    steps = np.diff(column.values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if falls and np.count_nonzero(steps == 1) < 0.95 * len(steps):
        return -1
    return int(rises >= _FEWEST_RISES and column.names is None)


def _changes(column: Column) -> Ints:
    """The rows whose value differs from that of the next."""
    values, missing = column.values, np.isnan(column.values)
    return np.flatnonzero((values[1:] != values[:-1]) & ~(missing[1:] & missing[:-1]))


def _lasts(column: Column) -> bool:
    """Whether most of a column's values hold for several rows, as names do and counts do not."""
    runs = np.diff(_changes(column), prepend=-1, append=len(column.values) - 1)
    return bool(np.median(runs) > 1)


def _takes_turns(column: Column) -> bool:
    few = 1 < len(column.names or ()) <= len(column.values) / _FEWEST_RISES
    return few and 2 * len(_changes(column)) > len(column.values)


def _step(values: Floats) -> float:
    """How far a column usually advances, where it does."""
    steps = np.diff(values[np.isfinite(values)][:100_000])
    steps = steps if (steps > 0).any() else -steps
    return float(np.median(steps[steps > 0])) if steps.any() else 1.0


def _runs_on(places: Floats, changes: Ints) -> bool:
    """Whether time goes on as usual across these rows."""
    jumps = places[changes + 1] - places[changes]
    return bool(((jumps >= 0) & (jumps < 5 * _step(places))).all())


def _unit_of_dates(values: Floats) -> float | None:
    """The unit in which a count since 1970 is a date of our time, with rows minutes apart."""
    last, step = np.nanmax(values), _step(values)
    units = (1000.0**-power for power in range(4))
    return next((unit for unit in units if 9e8 < last * unit < 3e9 and step * unit < 900), None)


def _spread(places: Floats) -> Floats:
    """Rows that share a time, as under a clock of whole seconds, spread out until the next."""
    if (places[1:] > places[:-1]).all():
        return places
    moments, firsts, counts = np.unique(places, return_index=True, return_counts=True)
    room = np.minimum(np.diff(moments, append=np.inf), _step(moments)) / counts
    rank = np.arange(len(places)) - firsts.repeat(counts)
    return np.asarray(places + rank * room.repeat(counts))


def _text(column: Column, row: int) -> str:
    value = column.values[row]
    if not np.isfinite(value):
        return ""
    return column.names[int(value)] if column.names else np.format_float_positional(value, trim="-")
