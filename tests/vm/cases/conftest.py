# SPDX-License-Identifier: GPL-2.0-only
"""The `vm` fixture. A test names its machines with vm.machine.on()."""

from collections import Counter

import pytest

from vm.machine import DEBUGGING, Machine

# These test the emulator or perf's recordings, and never call the module.
WITHOUT_THE_MODULE = ["test_perf_recordings.py", "test_referee.py", "test_registers.py",
                      "test_rig.py"]
collect_ignore = WITHOUT_THE_MODULE if DEBUGGING else ["test_debug.py"]
# Between them they have each kind of branch record and precise sample.
DEBUGGED_CPUS = ["skylake", "sapphirerapids", "zen4"]


def pytest_collection_modifyitems(items):
    """Puts the tests of one machine together, so that they share one boot.

    The longest jobs go first, and the many short ones then keep both workers busy to the end.
    """
    def machine(item):
        return getattr(item, "callspec", None) and item.callspec.params.get("vm")

    if DEBUGGING:
        items[:] = [item for item in items if machine(item) and machine(item).cpu in DEBUGGED_CPUS]
    sizes = Counter(machine(item) for item in items if machine(item))
    items.sort(key=lambda item: (-sizes[machine(item)], str(machine(item) or ""),
                                 not item.nodeid.startswith("tests/vm/")))


@pytest.fixture(scope="session")
def booted():
    """The one machine that this worker keeps running, if any."""
    machines = []
    yield machines
    for machine in machines:
        machine.close()


@pytest.fixture
def vm(request, booted):
    if booted and booted[0].spec != request.param:
        booted.pop().close()
    if not booted:
        booted.append(Machine(request.param))
    yield booted[0]
    booted[0].tidy()
