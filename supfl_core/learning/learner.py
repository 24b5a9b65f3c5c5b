"""Running Algorithm 1 and choosing its epoch, for `SupFL` on arrays and for the methods on videos.

PyTorch is loaded by `fit` alone, so that applying a stored map does without it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, TypeVar

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.learning.pointwise import Transformation
from supfl_core.learning.settings import Settings
from supfl_core.learning.validation import EarlyStopping, Scores
from supfl_core.scores.picks import mean_scores
from supfl_core.selection import distances, select

if TYPE_CHECKING:
    import torch

    from supfl_core.learning.algorithm import Round


class Example(Protocol):
    """Points, (n, d), with the row numbers of their true representatives. A `Video` is one."""

    @property
    def features(self) -> Floats: ...

    @property
    def representatives(self) -> Ints: ...


ExampleT = TypeVar("ExampleT", bound=Example)


class MapLearner:
    """Learns the map f_Θ. `network` and `seed` are as for `algorithm_one`.

    Attributes:
        transformation: The map that was kept. While `fit` reports an epoch, it is that epoch's.
        epoch: The epoch that it comes from.
    """

    def __init__(self, settings: Settings, network: bool | torch.nn.Module, seed: int) -> None:
        self._settings, self._network, self._seed = settings, network, seed
        self._plan = settings.resolved(1, 1)  # For the settings that no input has a say in.
        self.restore({}, 0)

    def restore(self, arrays: Mapping[str, Floats], epoch: int) -> None:
        """Take back `transformation.arrays()` and `epoch`."""
        self.epoch = epoch
        if isinstance(self._network, bool) or not arrays:
            self.transformation = Transformation.from_arrays(arrays, self._plan.normalize)
        else:
            from supfl_core.learning.algorithm import ModuleTransformation

            normalize = self._plan.normalize
            self.transformation = ModuleTransformation.restored(self._network, arrays, normalize)

    def fit(
        self,
        folds: Sequence[tuple[Sequence[ExampleT], Sequence[ExampleT]]],
        score: Callable[[ExampleT, Floats], Scores],
        merit: Callable[[Scores], float],
        on_epoch: OnEpoch,
        refit_on: Sequence[ExampleT] = (),
    ) -> None:
        """Train the folds in step, and keep the epoch that does best on what they hold out.

        Args:
            folds: Pairs of examples to fit on and to score on. With none to score on, the last
                epoch is kept.
            score: Gives an example's scores from its embedding.
            merit: Gives the one number among those scores that the choice goes by.
            on_epoch: Told of each epoch. If it returns True, the best map so far is kept.
            refit_on: Examples on which to train afresh, for the number of epochs that was best.
        """
        from supfl_core.learning.runtime import seeded

        stage, runs = ("cross-validation", 2) if refit_on else ("", 1)
        total, stopping = self._plan.epochs, EarlyStopping(self._plan.min_gain, self._plan.patience)
        with seeded(self._seed):
            for rounds in zip(*(self._rounds(train, total) for train, _ in folds), strict=True):
                scores = []
                for state, (_, held_out) in zip(rounds, folds, strict=True):
                    self._adopt(state)
                    scores += [score(own, self.transformation(own.features)) for own in held_out]
                if not scores or stopping.is_best([merit(each) for each in scores]):
                    kept = state
                losses = mean_scores(each.losses for each in rounds)
                violated = mean_scores(each.violated for each in rounds)
                curves = losses, violated, mean_scores(scores)
                stopped = on_epoch(Epoch(state.number, total, *curves, stage, runs=runs))
                if stopped or (scores and stopping.exhausted):
                    break
            if refit_on and kept.number and not stopped:
                kept = self._refit(refit_on, kept.number, on_epoch) or kept
        self._adopt(kept)

    def _refit(self, examples: Sequence[Example], total: int, on_epoch: OnEpoch) -> Round | None:
        """The last round, or None if told to stop before it."""
        for state in self._rounds(examples, total):
            self._adopt(state)
            epoch = Epoch(state.number, total, state.losses, state.violated, {}, "refit", 1, 2)
            if on_epoch(epoch) and state.number < total:
                return None
        return state

    def _rounds(self, examples: Sequence[Example], epochs: int) -> Iterator[Round]:
        from supfl_core.learning.algorithm import algorithm_one

        datasets = [example.features for example in examples]
        picks = [example.representatives for example in examples]
        settings = replace(self._settings, epochs=epochs)
        return algorithm_one(datasets, picks, settings, network=self._network, seed=self._seed)

    def _adopt(self, state: Round) -> None:
        self.transformation, self.epoch = state.transformation, state.number
        # The identity start may have been narrowed by PCA; the candidate is the features in full.
        if state.number == 0 and self._plan.identity_start and isinstance(self._network, bool):
            self.restore({}, 0)


def quick_assignment(embedding: Floats, k: int) -> Ints:
    """(n,) each point's representative among `k`, for validation.

    Local search nearly always finds ADMM's answer, and spares it the proof.
    """
    return select(distances(embedding), k=min(k, len(embedding)), solver="greedy").assignment
