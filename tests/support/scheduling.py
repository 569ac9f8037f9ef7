"""A pytest plugin that orders the tests of a parallel run so that it ends soonest.

`make test` hands tests to the pytest processes in this order. No test depends on it.
"""

import pytest


def _shared_set_up(test):
    """The name of a group of tests that should run in one process, which then prepares once."""
    if test.path.name == "test_targets.py" and test.path.parent.name == "kernels":
        return None  # Each of these compiles in a process of its own.
    if test.path.parent.name in ("kernels", "gpu") and "compiling" not in test.path.name:
        return test.path.parent.name
    return "browser" if "browser" in test.fixturenames else None


@pytest.hookimpl(tryfirst=True)  # pytest-xdist reads the groups in the same hook.
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return
    long, waiting, short = [], [], []
    for test in items:
        if group := _shared_set_up(test):
            test.add_marker(pytest.mark.xdist_group(group))
        if group or test.path.parent.name in ("kernels", "gpu") or "contract" in test.path.name:
            long.append(test)
        else:
            (waiting if "processes" in test.fixturenames else short).append(test)
    # Tests of real servers spend much of their time waiting. They are spread among the short
    # tests, which keep the cores busy meanwhile, and none is left for the very end.
    position = {test: 0.6 * index / len(waiting) for index, test in enumerate(waiting)}
    position |= {test: index / len(short) for index, test in enumerate(short)}
    items[:] = long + sorted(waiting + short, key=position.get)
