# SPDX-License-Identifier: GPL-2.0-only
"""The installed unit, sandbox and all, under a real systemd on the emulated machine."""
import contextlib
import subprocess

from tree import ROOT, without_make
from vm.machine import Machine, Spec

SERVICE = "pmuscope-metrics.service"
# Nothing else of a system is to start.
OVERRIDES = """[Unit]
DefaultDependencies=no
[Service]
Environment=METRICS=/run/metrics/pmuscope.prom INTERVAL=200ms
"""


def test_it_loads_the_module_publishes_and_clears_up():
    with contextlib.closing(Machine(Spec(perf=False))) as vm:
        subprocess.run(["make", "-s", "install", f"DESTDIR={vm.scratch}", "PREFIX=/run/ours",
                        "UNITDIR=/run/systemd/system"], cwd=ROOT, env=without_make(), check=True)
        overrides = vm.scratch / f"run/systemd/system/{SERVICE}.d"
        overrides.mkdir()
        (overrides / "test.conf").write_text(OVERRIDES)
        said = vm.run(f"""
            cp -r run/* /run; install -d -o nobody /run/metrics; rmmod pmuscope
            container=test SYSTEMD_GENERATOR_PATH=/none unshare --pid --fork --mount-proc \\
                /lib/systemd/systemd --system --unit={SERVICE} >/dev/null 2>&1 &
            for try in $(seq 300); do [ -e /run/metrics/pmuscope.prom ] || sleep 0.1; done
            cat /run/metrics/pmuscope.prom
            nsenter --target $(pgrep -x systemd) --pid --mount \\
                sh -c 'systemctl stop {SERVICE}; systemctl show -p Result {SERVICE}'
            rmdir /run/metrics""").stdout
    assert 'pmuscope_socket_package_power_watts{socket="0"} ' in said
    assert said.endswith("Result=success\n")
