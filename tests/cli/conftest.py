from tests.compare.conftest import probe

__all__ = ["probe"]
