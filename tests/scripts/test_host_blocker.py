# SPDX-License-Identifier: GPL-2.0-only
"""Whether `make run` may use this machine, decided on made-up /proc and /sys trees."""
import pytest

from tree import ROOT

HEADERS = "lib/modules/6.12.9-amd64/build/Makefile"
WORKSTATION = {
    "proc/cpuinfo": "flags\t\t: fpu arch_perfmon pebs\n",
    "proc/modules": "",
    "proc/self/status": "CapBnd:\t000001ffffffffff\n",
    "proc/self/uid_map": "         0          0 4294967295\n",
    "proc/sys/kernel/modules_disabled": "0\n",
    "proc/sys/kernel/osrelease": "6.12.9-amd64\n",
    "sys/kernel/security/lockdown": "[none] integrity confidentiality\n",
    HEADERS: "",
}


def blocker(system, root, changes):
    for name, text in {**WORKSTATION, **changes}.items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    result = system.run(ROOT / "scripts/host-blocker", root)
    assert result.returncode == 0, result.stderr
    assert system.calls("insmod", "modprobe", "apt-get", "sudo") == []
    return result.stdout


@pytest.mark.parametrize("changes", [
    {},
    {"proc/cpuinfo": "flags\t\t: fpu hypervisor perfctr_core\n"},
    {HEADERS: None, "sys/module/pmuscope/refcnt": "0\n"},
])
def test_nothing_blocks(system, tmp_path, changes):
    assert blocker(system, tmp_path, changes) == ""


@pytest.mark.parametrize("changes, reason", [
    ({"proc/cpuinfo": "flags\t\t: fpu hypervisor arch_perfmon_ext\n"}, "given no PMU"),
    ({"proc/cpuinfo": "Features\t: fp asimd\n"}, "no Intel or AMD PMU"),
    ({"proc/modules": None}, "takes no modules"),
    ({"proc/sys/kernel/modules_disabled": "1\n"}, "switched off"),
    ({"proc/self/status": "CapBnd:\t00000000a80425fb\n"}, "container"),
    ({"proc/self/uid_map": "         0     100000      65536\n"}, "container"),
    ({"proc/sys/kernel/osrelease": "5.15.0-91-generic\n"}, "older than 6.1"),
    ({"sys/kernel/security/lockdown": "none [integrity] confidentiality\n"}, "signed"),
    ({"sys/module/module/parameters/sig_enforce": "Y\n"}, "signed"),
    ({HEADERS: None}, "no headers for Linux 6.12.9-amd64"),
])
def test_each_blocker_is_named(system, tmp_path, changes, reason):
    assert reason in blocker(system, tmp_path, changes)


def test_headers_that_apt_offers_will_do(system, tmp_path):
    system.add("apt-cache", "echo linux-headers-6.12.9-amd64")
    assert blocker(system, tmp_path, {HEADERS: None}) == ""


def test_a_module_that_dkms_installed_may_be_signed(system, tmp_path):
    system.add("modinfo")
    assert blocker(system, tmp_path, {"sys/module/module/parameters/sig_enforce": "Y\n"}) == ""
