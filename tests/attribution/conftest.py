from pathlib import Path

from support import BUILD

WITH_THREADS = {"test_many_regions", "test_more_calls_than_are_held_at_once", "test_marked_regions"}


def pytest_collection_modifyitems(config, items):
    """ThreadSanitizer slows a regression twentyfold, and has nothing to find on one thread."""
    if "JOULES_SANITIZE:STRING=thread\n" not in (BUILD / "CMakeCache.txt").read_text():
        return
    here = Path(__file__).parent
    left_out = [i for i in items if i.path.parent == here and i.name not in WITH_THREADS]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
