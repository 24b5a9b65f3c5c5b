"""`SupFL`: the paper's method on plain arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sized
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints, as_features, as_whole
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.limits import check_point_count
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.learning.pointwise import Transformation
from supfl_core.learning.settings import Settings
from supfl_core.methods.model_file import read_model, write_model
from supfl_core.selection import Selection, distances, select
from supfl_core.system.outputs import check_outputs
from supfl_core.theory.conditions import as_representatives

if TYPE_CHECKING:
    import torch

    from supfl_core.learning.algorithm import Example

_BUILT_IN = ("linear", "net")
_SETTINGS = [field.name for field in fields(Settings) if field.name != "batch_videos"]


class SupFL:
    """Learn from datasets with known representatives how to choose them in others.

    Algorithm 1 trains a map under which facility location picks the given representatives.

    Args:
        network: The map: "linear" for the paper's SupFL(L), "net" for its SupFL(N), or any
            `torch.nn.Module` from a float32 batch of points, (n, ...), to their embedding, (n, e).
            A copy is trained, so yours stays as it is.
        seed: Decides all that is random in training, dropout included.
        batch_size: The number of datasets in one update. By default from 1 to 5, by their number.
        **settings: The other fields of `supfl_core.learning.settings.Settings`, such as `epochs`,
            `learning_rate`, `patience`, and `lam`, the λ of the losses.

    Attributes:
        lam_: The λ that best gives the known datasets their numbers of representatives (Remark 3).
        best_epoch_: The epoch whose weights were kept. 0 is the map before any training.
        history_: An `Epoch` for each epoch. In validation, as many points are picked as there are
            true representatives. "agreement" is the adjusted Rand index between the picks' clusters
            and theirs, and "exact" the share of the picks that are true representatives. Early
            stopping goes by the mean of the two.

    Raises:
        InputError: `network` is no such map, or a setting is unknown or out of range.

    Examples:
        >>> points = np.array([[0.0, 5], [1, 0], [2, -5], [20, 5], [21, 0], [22, -5]])
        >>> model = SupFL(epochs=2).fit([points, points + 3], [[1, 4], [1, 4]])
        >>> model.select(points - 3).representatives.tolist()
        [1, 4]
    """

    def __init__(
        self,
        network: str | torch.nn.Module = "linear",
        *,
        seed: int = 0,
        batch_size: int | None = None,
        **settings: Any,
    ) -> None:
        if not (network in _BUILT_IN if isinstance(network, str) else _is_module(network)):
            raise InputError(f"network is 'linear', 'net' or a torch.nn.Module, not {network!r}.")
        if unknown := sorted(settings.keys() - set(_SETTINGS)):
            raise InputError(
                f"SupFL has no setting {unknown[0]!r}. It has batch_size, {', '.join(_SETTINGS)}."
            )
        self.network, self.seed = network, as_whole(seed, "A seed", 0)
        batch = None if batch_size is None else as_whole(batch_size, "batch_size")
        self.settings = Settings(batch_videos=batch, **settings)
        self._map: Transformation | None = None
        self._shape: tuple[int, ...] = ()

    def fit(
        self,
        datasets: Iterable[ArrayLike],
        representatives: Iterable[ArrayLike],
        validation: tuple[Iterable[ArrayLike], Iterable[ArrayLike]] | None = None,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """Learn the map, and the λ to select with. Each call starts afresh.

        Args:
            datasets: Arrays of shape (n, d), each with its own n. A module of yours may take points
                of any one shape, such as pictures.
            representatives: For each dataset, the row numbers of its true representatives.
            validation: More datasets and their representatives, as a pair. The epoch that does
                best on them is kept, and training stops after `patience` epochs without a better
                one. Without them, all `epochs` are run and the last is kept.
            on_epoch: Called with each `Epoch`. If it returns True, training stops with a usable
                model.

        Returns:
            This estimator, trained.

        Raises:
            InputError: The arrays or the representatives do not fit together, the module cannot
                embed the points, or training diverges.
            LimitError: A dataset has more than 20,000 points.
        """
        from supfl_core.learning.algorithm import learn_map

        train = self._examples(datasets, representatives, "dataset")
        shape, held_out, history = train[0][0].shape[1:], [], []
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) != 2:
                raise InputError("validation is a pair: (datasets, representatives).")
            held_out = self._examples(*validation, "validation dataset", shape)

        def report(epoch: Epoch, _: Transformation) -> bool:
            history.append(epoch)
            return bool(on_epoch and on_epoch(epoch))

        network = self.network == "net" if isinstance(self.network, str) else self.network
        kept = learn_map([(train, held_out)], self.settings, network, self.seed, _merit, report)
        lams = [
            select(distances(kept.transformation(X)), k=len(true)).lam
            for X, true, _ in train + held_out
        ]
        self._map, self._shape, self.lam_ = kept.transformation, shape, float(np.median(lams))
        self.best_epoch_, self.history_ = kept.number, history
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Embed one dataset. Unless `normalize` is off, it is centred and scaled as a whole.

        Args:
            X: (n, d) points like those of training.

        Returns:
            (n, e) their embedding.

        Raises:
            ModelError: It is not trained yet.
            InputError: X is no finite array of such points.
        """
        return self._trained()(self._points(X, "X", self._shape))

    def select(self, X: ArrayLike, k: int | None = None, lam: float | None = None) -> Selection:
        """Choose the representatives of a dataset: `k` of them, or those for `lam`, or for `lam_`.

        Args:
            X: (n, d) points like those of training.
            k: The number of representatives.
            lam: The price of one, in the unit of the embedding's distances.

        Returns:
            The `representatives`, each point's `assignment` to one, and bounds on the cost.

        Raises:
            ModelError: It is not trained yet.
            InputError: X is no finite array of such points, or `k` or `lam` cannot be met.
            LimitError: X has more than 20,000 points.
        """
        embedding = self.transform(X)
        check_point_count(len(embedding), len(embedding))
        return select(distances(embedding), self.lam_ if k is None and lam is None else lam, k)

    @property
    def network_(self) -> torch.nn.Module | None:
        """The trained copy of your module, or None with a built-in map."""
        return getattr(self._trained(), "module", None)

    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the weights and settings, with no code and no pickle. `SupFL.load` reads them.

        Args:
            path: Where to write.
            force: Replace any file. Without it only an unchanged output of SupFL's is replaced.

        Returns:
            The path of the file.

        Raises:
            ModelError: It is not trained yet.
            InputError: There is a file that may not be replaced.
            StorageError: The file cannot be written.
        """
        path, learned = Path(path).expanduser(), self._trained()
        check_outputs([path], force=force)
        content = {
            "estimator": "SupFL",
            "network": self.network if isinstance(self.network, str) else None,
            "seed": self.seed,
            "settings": asdict(self.settings),
            "shape": self._shape,
            "lam": self.lam_,
            "best_epoch": self.best_epoch_,
            "history": [asdict(epoch) for epoch in self.history_],
        }
        return write_model(path, content, learned.arrays())

    @classmethod
    def load(cls, path: str | Path, network: torch.nn.Module | None = None) -> Self:
        """Read what `save` wrote.

        Args:
            path: The file.
            network: If the map was a module of yours, one built in the same way. The file holds
                only its weights, which go into a copy.

        Returns:
            The trained estimator.

        Raises:
            ModelError: The file is no such model, or `network` does not fit it.
        """
        path = Path(path).expanduser()
        content, weights = read_model(path)
        if content.get("estimator") != "SupFL":
            raise ModelError(f"{path} is a model for videos. Read it with load_method.")
        if content["network"] and network is not None:
            raise ModelError(f"{path} holds a built-in map. Load it without a network.")
        if not content["network"] and not _is_module(network):
            raise ModelError(f"{path} holds the weights of a module. Pass one like it as network.")
        settings = content["settings"]
        settings["batch_size"] = settings.pop("batch_videos")
        model = cls(
            content["network"] if network is None else network, seed=content["seed"], **settings
        )
        normalize = model.settings.resolved(1, 1).normalize
        if network is None:
            model._map = Transformation.from_arrays(weights, normalize)
        else:
            from supfl_core.learning.algorithm import ModuleTransformation

            model._map = ModuleTransformation.of(network, normalize, weights)
        model._shape, model.lam_ = tuple(content["shape"]), content["lam"]
        model.best_epoch_ = content["best_epoch"]
        model.history_ = [Epoch(**epoch) for epoch in content["history"]]
        return model

    def _trained(self) -> Transformation:
        if self._map is None:
            raise ModelError("This SupFL is not trained yet. Fit it, or use SupFL.load.")
        return self._map

    def _points(self, values: ArrayLike, what: str, shape: tuple[int, ...] = ()) -> Floats:
        """`values` as finite float32 points. Each must have `shape`, if that is given."""
        own = tuple(getattr(values, "shape", ()))
        if len(own) > 2 and 0 not in own and not isinstance(self.network, str):
            table = np.asarray(values).reshape(own[0], -1)
            points = as_features(table, f"The points of {what}").reshape(own)
        else:
            points = as_features(values, f"The points of {what}")
        if shape and points.shape[1:] != shape:
            raise InputError(
                f"A point of {what} has shape {points.shape[1:]}, and those of training {shape}."
            )
        return points

    def _examples(
        self, datasets: Any, representatives: Any, noun: str, shape: tuple[int, ...] = ()
    ) -> list[Example]:
        """Each dataset with its representatives, checked."""
        arrays, picks = (
            list(each) if isinstance(each, Iterable) else [] for each in (datasets, representatives)
        )
        lone = getattr(datasets, "ndim", 0) == 2
        if lone or not arrays or not all(isinstance(each, Sized) for each in picks):
            raise InputError(
                f"Give a list of {noun}s, and a list of representatives' row numbers for each. "
                "For a single one, that is [X] and [rows]."
            )
        if len(arrays) != len(picks):
            raise InputError(
                f"There are {len(arrays)} {noun}s, and representatives for {len(picks)}."
            )
        examples: list[Example] = []
        for i, (values, rows) in enumerate(zip(arrays, picks, strict=True)):
            points = self._points(values, f"{noun} {i}", shape)
            check_point_count(len(points), len(points))
            true = as_representatives(rows, len(points), f"The representatives of {noun} {i}")
            examples.append((points, true, partial(_scores, true)))
            shape = points.shape[1:]
        return examples

    def __repr__(self) -> str:
        name = self.network if isinstance(self.network, str) else type(self.network).__name__
        return f"<SupFL {name}{f', kept epoch {self.best_epoch_}' if self._map else ''}>"


def _is_module(network: object) -> bool:
    import torch

    return isinstance(network, torch.nn.Module)


def _merit(scores: Mapping[str, float]) -> float:
    return fmean(scores.values())


def _scores(true: Ints, embedding: Floats) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score

    from supfl_core.learning.algorithm import nearest_clusters, quick_assignment

    clusters, found = nearest_clusters(embedding, true), quick_assignment(embedding, len(true))
    return {
        "agreement": float(adjusted_rand_score(clusters, found)),
        "exact": float(np.isin(np.unique(found), true).mean()),
    }
