import os

import pytest
from hypothesis import settings

os.environ["OCLFPGA_VERIFY"] = "1"  # the compiler checks its IR after each pass, in child processes too

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_collection_modifyitems(config, items: list[pytest.Item]):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture
def own_keys(tmp_path, monkeypatch):
    """Keeps the boards' keys out of the user's real files."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "it's my config"))
