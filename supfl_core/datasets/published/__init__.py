"""The public data sets that SupFL can download: their files, licences and credits."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
ROBOT_STEPS = _HERE / "robot-bottle-steps.csv"
_SALAD_STEPS = (
    "background add_dressing add_oil add_pepper add_salt add_vinegar cut_cheese cut_cucumber "
    "cut_lettuce cut_tomato mix_dressing mix_ingredients peel_cucumber place_cheese_into_bowl "
    "place_cucumber_into_bowl place_lettuce_into_bowl place_tomato_into_bowl "
    "serve_salad_onto_plate"
)


@dataclass(frozen=True)
class RemoteFile:
    """One file of a public data set.

    Attributes:
        url: Its address.
        size: In bytes.
        sha256: Its checksum, in hexadecimal.
        path: Its place in the task's folder.
    """

    url: str
    size: int
    sha256: str
    path: str


@dataclass(frozen=True)
class Download:
    """A public data set. `DOWNLOADS` has them by name.

    Attributes:
        name: What `fetch` and `load_task` call it.
        title: One line on what it holds.
        licence: The name of its licence.
        credit: Who made it. This is shown wherever the data is.
        place: Turns a file's address into its path in the task's folder.
        extras: Gives the text of the files that SupFL adds, such as task.toml, by path.
    """

    name: str
    title: str
    licence: str
    credit: str
    place: Callable[[str], str]
    extras: Callable[[], Mapping[str, str]]

    @property
    def files(self) -> tuple[RemoteFile, ...]:
        """The files to download."""
        return tuple(
            RemoteFile(row["url"], int(row["bytes"]), row["sha256"], self.place(row["url"]))
            for row in _index()
            if row["dataset"] == self.name
        )

    @property
    def size(self) -> int:
        """The size of all files, in bytes."""
        return sum(file.size for file in self.files)


@cache
def _index() -> list[dict[str, str]]:
    with (_HERE / "downloads.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _place_salads(url: str) -> str:
    name = url.rpartition("/")[2]
    return f"features/{name}" if name.endswith(".mat") else f"splits/Split_1/{name}"


def _salads_extras() -> dict[str, str]:
    return {
        "mapping.txt": "".join(f"{i} {name}\n" for i, name in enumerate(_SALAD_STEPS.split())),
        "task.toml": 'fps = 3\nsegment_frames = 6\nstride_frames = 3\narray = "A"\n',
    }


DOWNLOADS = {
    download.name: download
    for download in (
        Download(
            "breakfast-coffee",
            "Making coffee: features and steps of 5 recordings",
            "CC BY 4.0",
            "Breakfast Actions, recorded and labelled by Kuehne, Arslan and Serre (CVPR 2014), "
            "CC BY 4.0. Features from Annusha/unsup_temp_embed.",
            lambda url: url.partition("/dummy_data/")[2],
            lambda: {"task.toml": "fps = 15\n"},
        ),
        Download(
            "salads",
            "Making a salad: features and 17 steps of 50 recordings",
            "CC BY-NC-SA 4.0",
            "50 Salads, recorded and labelled by Stein and McKenna (UbiComp 2013), "
            "CC BY-NC-SA 4.0. Features by Lea et al. (CVPR 2017), from a network trained on the "
            "40 training videos: score only the 10 test videos.",
            _place_salads,
            _salads_extras,
        ),
        Download(
            "robot-bottle",
            "A robot moves a bottle: 16 videos with 5 model-labelled steps",
            "MIT",
            "Videos from YifanTian07/G1-policy-train, MIT licence. The steps are model-labelled: "
            "their times come from a rule on the robot's finger and arm angles.",
            lambda url: f"videos/{url.rpartition('/')[2]}",
            lambda: {"steps.csv": ROBOT_STEPS.read_text(encoding="utf-8")},
        ),
    )
}
