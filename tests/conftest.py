import pytest
from harness import SHARED, Council
from hypothesis import settings
from inside import Inside
from provider import Provider

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.load_profile("seeded")


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def council(tmp_path, provider):
    return Council(tmp_path.resolve(), provider)


@pytest.fixture
def inside(council, monkeypatch):
    monkeypatch.setattr("councilkit.calls.caller.BACKOFF", 0.01)
    return Inside(council)


@pytest.fixture
def shared():
    """Public recordings and documents that are kept beside the project, not in it."""
    if not (SHARED / "recordings").is_dir():
        pytest.skip("the public recordings and cases are not beside this checkout")
    return SHARED
