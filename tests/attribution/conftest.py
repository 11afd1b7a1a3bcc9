from pathlib import Path

from support import BUILD, SANITIZED

WITH_THREADS = {"test_many_regions", "test_more_calls_than_are_held_at_once", "test_marked_regions"}


def pytest_collection_modifyitems(config, items):
    """A sanitizer slows a regression up to twentyfold, so it gets one case of each test.

    ThreadSanitizer gets only those that use threads.
    """
    races = "JOULES_SANITIZE:STRING=thread\n" in (BUILD / "CMakeCache.txt").read_text()
    own = [item for item in items if SANITIZED and item.path.parent == Path(__file__).parent]
    firsts = {item.originalname: item for item in reversed(own)}.values()
    kept = [item for item in firsts if not races or item.name in WITH_THREADS]
    left_out = [item for item in own if item not in kept]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
