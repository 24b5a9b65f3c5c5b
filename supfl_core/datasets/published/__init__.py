"""The public data sets that SupFL can download: their files, licences and credits."""

import csv
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from supfl_core.base.errors import InputError, NetworkError, StorageError
from supfl_core.base.progress import Progress
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.storage import atomic_path, exclusive, sha256_of, write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

_HERE = Path(__file__).parent
_ROBOT_STEPS = (_HERE / "robot-bottle-steps.csv").read_text(encoding="utf-8")
_SALAD_STEPS = (
    "background add_dressing add_oil add_pepper add_salt add_vinegar cut_cheese cut_cucumber "
    "cut_lettuce cut_tomato mix_dressing mix_ingredients peel_cucumber place_cheese_into_bowl "
    "place_cucumber_into_bowl place_lettuce_into_bowl place_tomato_into_bowl "
    "serve_salad_onto_plate"
)
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**16
_KEPT = "The files that were finished are kept, and the next try goes on from there."


@dataclass(frozen=True)
class RemoteFile:
    """One file of a public data set: its address, bytes, checksum, and place in the task."""

    url: str
    size: int
    sha256: str
    path: str

    def is_at(self, path: Path) -> bool:
        """Whether this file is there, and whole."""
        return path.is_file() and sha256_of(path) == self.sha256


@dataclass(frozen=True)
class Download:
    """A public data set. `DOWNLOADS` has them by name.

    Attributes:
        name: What `fetch` and `load_task` call it.
        title: One line on what it holds.
        licence: The name of its licence.
        credit: Who made it. This is shown wherever the data is.
        place: Turns a file's address into its path in the task's folder.
        extras: The text of the files that SupFL adds, such as task.toml, by path.
    """

    name: str
    title: str
    licence: str
    credit: str
    place: Callable[[str], str]
    extras: Mapping[str, str]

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
            {"task.toml": "fps = 15\n"},
        ),
        Download(
            "salads",
            "Making a salad: features and 17 steps of 50 recordings",
            "CC BY-NC-SA 4.0",
            "50 Salads, recorded and labelled by Stein and McKenna (UbiComp 2013), "
            "CC BY-NC-SA 4.0. Features by Lea et al. (CVPR 2017), from a network trained on the "
            "40 training videos: score only the 10 test videos.",
            _place_salads,
            {
                "mapping.txt": "".join(f"{i} {x}\n" for i, x in enumerate(_SALAD_STEPS.split())),
                "task.toml": 'fps = 3\nsegment_frames = 6\nstride_frames = 3\narray = "A"\n',
            },
        ),
        Download(
            "robot-bottle",
            "A robot moves a bottle: 16 videos with 5 model-labelled steps",
            "MIT",
            "Videos from YifanTian07/G1-policy-train, MIT licence. The steps are model-labelled: "
            "their times come from a rule on the robot's finger and arm angles.",
            lambda url: f"videos/{url.rpartition('/')[2]}",
            {"steps.csv": _ROBOT_STEPS},
        ),
    )
}


def is_fetched(name: str, workspace: Workspace | None = None) -> bool:
    """Whether a data set has been downloaded. Its folder appears only once all files are there.

    Args:
        name: A key of `DOWNLOADS`.
        workspace: Where to look. By default the user's.

    Returns:
        True if `load_task(name)` will find it. False for an unknown name too.
    """
    return name in DOWNLOADS and ((workspace or Workspace.default()).downloads / name).is_dir()


def download_named(name: str) -> Download:
    if name not in DOWNLOADS:
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(DOWNLOADS)}.")
    return DOWNLOADS[name]


def fetch(
    name: str, *, workspace: Workspace | None = None, progress: Progress | None = None
) -> Path:
    """Download a public data set, and check every file's SHA-256.

    Files that are there and whole are not fetched again. If the variable `SUPFL_MIRROR` is set,
    files come from SUPFL_MIRROR/NAME/PATH in place of their own addresses.

    Args:
        name: A key of `DOWNLOADS`: "breakfast-coffee", "salads" or "robot-bottle".
        workspace: Where to keep it. By default the user's.
        progress: Called with the bytes that are done, their total, and a file's name.

    Returns:
        The task's folder. `load_task(name)` opens it.

    Raises:
        InputError: No data set has that name.
        NetworkError: A download failed, or did not match its checksum.
        StorageError: The workspace cannot be written to.
    """
    download = download_named(name)
    downloads = (workspace or Workspace.default()).downloads
    folder, mirror = downloads / name, os.environ.get("SUPFL_MIRROR", "").rstrip("/")
    total, done, tell = download.size, 0, progress or progress_bar("Downloading")
    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with exclusive(downloads / f".{name}.lock"):
            target = folder if folder.is_dir() else downloads / f".{name}"
            for draft in target.rglob(".draft-*"):  # Left by a download that was killed.
                draft.unlink()
            for file in download.files:
                url = f"{mirror}/{name}/{file.path}" if mirror else file.url
                path = target / file.path
                if not file.is_at(path):
                    with atomic_path(path) as draft:
                        for received in _receive(file, url, draft):
                            tell(done + received, total, path.name)
                done += file.size
                tell(done, total, path.name)
            for extra, text in download.extras.items():
                if not (target / extra).exists():
                    write_atomically(target / extra, text)
            target.replace(folder)
    except OSError as error:
        raise StorageError(f"Could not write to {downloads}: {error.strerror}. {_KEPT}") from error
    return folder


def _receive(file: RemoteFile, url: str, draft: Path) -> Iterator[int]:
    """Download a file and check it. Yields how many bytes have come so far."""
    import requests

    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with draft.open("wb") as written:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    written.write(chunk)
                    if written.tell() > file.size:  # A server could send without end.
                        break
                    yield written.tell()
    except requests.HTTPError as error:
        raise NetworkError(f"Could not download {file.path}: {error}. {_KEPT}") from error
    except requests.RequestException as error:
        raise NetworkError(
            f"Could not download {file.path} from {urlsplit(url).netloc or url}: there is no "
            f"network connection, or it broke off. {_KEPT}"
        ) from error
    if not file.is_at(draft):
        raise NetworkError(
            f"{url} does not match its SHA-256 checksum and was discarded. A proxy or a sign-in "
            f"page may have answered in the server's place. {_KEPT}"
        )


def with_known_credit(task: Task, folder: Path, workspace: Workspace) -> str:
    """The task's credit, or its download's, and robot-bottle's if the task has those steps."""
    credit = task.credit
    if folder.name in DOWNLOADS and folder.resolve().parent == workspace.downloads.resolve():
        credit = credit or DOWNLOADS[folder.name].credit
    robot = DOWNLOADS["robot-bottle"].credit
    shipped = {
        (row["video"].removesuffix(".mp4"), float(row["start"]), float(row["end"]))
        for row in csv.DictReader(_ROBOT_STEPS.splitlines())
    }
    steps = ((v.name, step.start, step.end) for v in task.videos for step in v.steps or ())
    return credit if shipped.isdisjoint(steps) or robot in credit else f"{credit} {robot}".strip()
