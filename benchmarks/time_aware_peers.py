"""What `supfl-time` has to beat from outside: ruptures, alone and after a classifier."""

from dataclasses import dataclass, replace

import numpy as np
from ruptures import KernelCPD
from sklearn.ensemble import ExtraTreesClassifier

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method


@dataclass(frozen=True)
class Kernel:
    kernel: str = "linear"


class ChangePoints(Method[Kernel]):
    """`KernelCPD` on the embedding. The middle of each stretch represents it."""

    name = "KernelCPD"
    settings_type = Kernel

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        search = KernelCPD(self.settings.kernel).fit(self.embed(video).astype(np.float64))
        cuts = np.array([0, *search.predict(n_bkps=(k or self._usual_k(video)) - 1)])
        picks = (cuts[:-1] + cuts[1:]) // 2
        return self.summary_of(video, picks, np.repeat(picks, np.diff(cuts)))


class Practitioner(ChangePoints):
    """Extra trees fitted on the named marks, then `KernelCPD` on their class probabilities."""

    name = "practitioner"
    learns = True

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        videos = train + validation
        features = np.concatenate([video.features[video.representatives] for video in videos])
        names = [name for video in videos for name in video.representative_names]
        self._trees = ExtraTreesClassifier(200, random_state=self.seed).fit(features, names)

    def _embed(self, video: Video) -> Floats:
        return np.asarray(self._trees.predict_proba(video.features))

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        summary, chances = super()._summarize(video, k, lam), self.embed(video)
        chapters = []
        for chapter in summary.chapters:
            votes = chances[summary.assignment == chapter.representative].sum(axis=0)
            chapters.append(replace(chapter, name=str(self._trees.classes_[votes.argmax()])))
        return replace(summary, chapters=tuple(chapters))
