# SPDX-License-Identifier: GPL-2.0-only
"""-G follows what is in a cgroup, whoever started it and whenever it was moved there."""

import pytest

from vm.capturing import NO_PMU, capturing
from vm.machine import on
from vm.recording import Recording

GROUP = "/sys/fs/cgroup/system.slice/docker-3f2a1b9c.scope"
PREPARE = f"""
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control  # any write turns perf's controller on
    mkdir -p {GROUP}/inner /sys/fs/cgroup/system.slice/docker-77e0.scope
    inside() {{ sh -c 'echo $$ >{GROUP}/inner/cgroup.procs; exec "$@"' sh "$@"; }}
"""


@on("skylake", "zen4", "zen4-6.1")
def test_only_the_cgroup_is_counted(vm):
    counted = vm.json(PREPARE + f"""
        taskset -c 1 mispredict &
        export -f inside
        pmuscope stat --json -G {GROUP} -e instructions:u -- \\
            bash -c 'loop 3000000; inside taskset -c 1 loop 10000000'""")
    assert counted["events"][0]["count"] == pytest.approx(40_000_000, rel=0.02)
    assert counted["scope"] == f"Cgroup {GROUP}"


@on("skylake", "zen4", NO_PMU[0])
def test_samples_are_the_cgroup_s_and_follow_a_running_task_in_and_out(vm):
    rate = "" if vm.spec.quirks else "-b -c 100003"
    # A real-time task is never switched out, so only the move itself can be noticed.
    vm.run(PREPARE + "taskset -pc 0 $$\n" + capturing(f"record {rate} -G 3F2A", f"""
        inside nested 3000
        retire 1000000
        chrt -f 1 taskset -c 1 chase & mover=$!
        for group in {GROUP} /sys/fs/cgroup; do
            sleep 0.5
            echo $mover >$group/cgroup.procs
        done
        sleep 0.5
        kill $mover"""))
    recording = Recording(vm.scratch / "perf.data")
    assert recording.named("nested") and not recording.named("retire")
    moved = recording.named("chase")
    assert 0.49e9 < moved[-1].time - moved[0].time < 0.9e9


@on("skylake")
def test_a_cgroup_goes_by_its_path_or_its_name(vm):
    for name in ("system.slice/docker-3f2a1b9c.scope/", " 0::/system.slice\r", "SYSTEM.slice", "/"):
        vm.run(PREPARE + f"pmuscope stat -e cycles -G '{name}' -- true")
    for options, message in (("-G docker", "fits both"), ("-G nginx", "no cgroup"),
                             ("-G /tmp", "no cgroup"), ("-G / -p 1", "choose one")):
        assert message in vm.run(f"pmuscope stat {options} -- true", check=False).stderr
