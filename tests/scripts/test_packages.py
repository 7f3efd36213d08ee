# SPDX-License-Identifier: GPL-2.0-only
"""scripts/install-packages."""
import shutil
import subprocess

import pytest

from tree import ROOT

SCRIPT = ROOT / "scripts/install-packages"


@pytest.fixture
def wanted(system, tmp_path):
    system.add("dpkg-query", "echo installed gcc; echo config-files tmux")
    (tmp_path / "list").write_text("# why\ngcc\n\ntmux # screens\ng++\n")
    return tmp_path / "list"


def test_only_missing_packages_are_installed(system, wanted):
    assert system.run(SCRIPT, wanted).returncode == 0
    assert system.calls("apt-get")[-1].endswith("--no-install-recommends g++ tmux")
    assert system.calls("sudo") == []


def test_nothing_missing_needs_no_apt(system, wanted):
    wanted.write_text("gcc\n")
    assert system.run(SCRIPT, wanted).returncode == 0
    assert system.calls("apt-get") == []


def test_a_user_goes_through_sudo(system, wanted):
    system.add("id", "echo 1000")
    assert system.run(SCRIPT, wanted).returncode == 0
    assert len(system.calls("sudo")) == len(system.calls("apt-get")) == 2


def test_a_failed_install_fails(system, wanted):
    system.add("apt-get", "exit 100")
    assert system.run(SCRIPT, wanted).returncode != 0


def test_without_apt_they_are_listed(wanted, tmp_path):
    for name in ("sed", "fold"):
        (tmp_path / name).symlink_to(shutil.which(name))
    result = subprocess.run([SCRIPT, wanted], env={"PATH": str(tmp_path)}, text=True,
                            capture_output=True, check=True)
    assert "gcc tmux g++" in result.stderr
