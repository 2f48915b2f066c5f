import gc

import pytest
from harness import PROJECT, SHARED, Council
from hypothesis import settings
from inside import CouncilInside, Inside
from provider import Provider

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=300)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected lives to the end, so the garbage collector need not look through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    begun = set()
    for item in items:
        if item.get_closest_marker("slow_after_first") and not item.get_closest_marker("slow"):
            if item.function in begun:
                item.add_marker(pytest.mark.slow)
            begun.add(item.function)


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def council(request, tmp_path, provider):
    """The command runs in the test's process, unless the test is of a surface or asks for a process of its own."""
    apart = {"surfaces", "real"} & set(request.path.relative_to(PROJECT).parts)
    kind = Council if apart or request.node.get_closest_marker("own_process") else CouncilInside
    return kind(tmp_path.resolve(), provider)


@pytest.fixture
def inside(council, monkeypatch):
    monkeypatch.setattr("councilkit.calls.caller.BACKOFF", 0.01)
    return Inside(council)


@pytest.fixture
def environment(inside):
    """The harness's clean variables, for a test that calls the product's functions itself."""
    with inside.environment():
        yield


@pytest.fixture
def shared():
    """Public recordings and documents that are kept beside the project, not in it."""
    if not (SHARED / "recordings").is_dir():
        pytest.skip("the public recordings and cases are not beside this checkout")
    return SHARED
