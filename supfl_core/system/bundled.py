"""Where the files that ship with SupFL are: the app's scripts and the demo."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package. In a checkout they lie beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
DEMO_FOLDER = APP_FOLDER / "assets" / "demo"
DEMO_SUMMARY = APP_FOLDER / "assets" / "demo-summary.json"
DEMO_MODEL = APP_FOLDER / "assets" / "demo.supfl"
DEMO_MAPS = APP_FOLDER / "assets" / "demo-maps.npz"
