# SPDX-License-Identifier: GPL-2.0-only
"""`make install` and `make uninstall`."""
import json
import shutil
import subprocess

import pytest

from cli.recording import Recording
from tree import ROOT


@pytest.fixture
def root(tmp_path):
    return tmp_path / "a root"


@pytest.fixture
def release(pmuscope):
    return pmuscope("--version").stdout.split()[1]


@pytest.fixture
def make(system, root, release):
    def run(target, *variables):
        variables = variables or (f"PREFIX={root}/opt", f"SRCDIR={root}/src")
        result = system.run("make", "-C", ROOT, target, *variables)
        assert result.returncode == 0, result.stderr
        assert system.calls("insmod", "modprobe") == []
        return result

    system.add("dkms", '[ "$1" != status ] || echo "$2: added"')
    return run


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_destdir_places_files_only(make, system, root, release):
    make("install", f"DESTDIR={root}", "PREFIX=/opt")
    source = files(root / f"usr/src/pmuscope-{release}")
    assert {"dkms.conf", "kmod/Kbuild", "include/pmuscope/ring.h"} <= source
    assert {f"kmod/{path.name}" for path in ROOT.glob("kmod/*.[ch]")} <= source
    assert release in subprocess.check_output([root / "opt/bin/pmuscope", "--version"], text=True)
    assert {"share/man/man1/pmuscope.1", "share/bash-completion/completions/pmuscope",
            "share/zsh/site-functions/_pmuscope",
            "share/doc/pmuscope/README.md"} < files(root / "opt")
    assert "\nExecStart=/opt/bin/pmuscope stat " in (
        root / "opt/lib/systemd/system/pmuscope-metrics.service").read_text()
    make("uninstall", f"DESTDIR={root}", "PREFIX=/opt")
    assert files(root) == set()
    assert system.calls("dkms", "apt-get", "rmmod", "systemctl") == []


def test_the_module_goes_through_dkms(make, system, root, release):
    assert "through DKMS" in make("install").stdout
    assert system.calls("dkms") == [f"dkms add pmuscope/{release}",
                                    f"dkms install pmuscope/{release}"]
    make("uninstall")
    assert system.calls("dkms")[-1] == f"dkms remove pmuscope/{release} --all"
    assert system.calls("systemctl")[-1] == "systemctl disable --now pmuscope-metrics.service"
    assert files(root) == set()


def test_an_upgrade_removes_the_old_release_but_no_checkout(make, system, root):
    for name in ("0.0.1/dkms.conf", "0.0.2/dkms.conf", "0.0.2/ctl/main.c"):
        (root / f"src/pmuscope-{name}").parent.mkdir(parents=True, exist_ok=True)
        (root / f"src/pmuscope-{name}").touch()
    make("install")
    assert "dkms remove pmuscope/0.0.1 --all" in system.calls("dkms")
    assert not (root / "src/pmuscope-0.0.1").exists()
    assert (root / "src/pmuscope-0.0.2/ctl/main.c").exists()


def test_the_tool_is_installed_when_the_module_fails_to_build(make, system, root):
    system.add("dkms", '[ "$1" != install ]')
    assert "module is NOT installed" in make("install").stderr
    recording = Recording()
    recording.sample(0x1000, count=7)
    report = subprocess.check_output([root / "opt/bin/pmuscope", "report", "--json", "-i", "-"],
                                     input=recording.as_pipe())
    assert json.loads(report)["samples"] == 7


@pytest.mark.parametrize("target", ["install", "uninstall"])
def test_the_packages_files_are_left_to_dpkg(system, root, release, target):
    system.add("dpkg-query", f'[ "$1" != -S ] && exec {shutil.which("dpkg-query")} "$@"\n'
                             'echo "pmuscope-dkms: $3"')
    result = system.run("make", "-C", ROOT, target, f"PREFIX={root}", f"SRCDIR={root}")
    assert result.returncode and "apt remove" in result.stderr
    assert not root.exists() and system.calls("dkms") == []


def test_a_user_gets_the_tool_alone(make, system, root):
    system.add("id", "echo 1000")
    assert "sudo make install" in make("install").stderr
    assert "opt/bin/pmuscope" in files(root) and not (root / "src").exists()
    assert system.calls("dkms") == []
