from tests.datasets.conftest import clips, folder

__all__ = ["clips", "folder"]
