from tests.datasets.test_video_folders import clips, folder

__all__ = ["clips", "folder"]
