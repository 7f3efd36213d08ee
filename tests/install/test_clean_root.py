# SPDX-License-Identifier: GPL-2.0-only
"""Both ways to install, from nothing to profiling and back, with the real apt, dpkg and DKMS."""
import json
import os
import shutil
import subprocess

import pytest

from cli.recording import Recording
from install.clean_root import CleanRoot
from tree import BUILD, ROOT, built

OLD = "0.0.9"
BREAK_THE_MODULE = "echo '#error a kernel of the future' >>kmod/compat.h"


@pytest.fixture(scope="module")
def root():
    if os.geteuid():
        pytest.skip("a clean root needs root")
    # In the checkout, which the guest sees wherever that is.
    clean = CleanRoot(BUILD / "clean-root")
    shutil.rmtree(clean.path, ignore_errors=True)
    clean.create()
    shutil.copy(built("workloads/virtual"), clean.path / "stage")
    recording = Recording()
    recording.sample(0x1000, count=7)
    recording.write(clean.path / "stage/perf.data")
    yield clean
    shutil.rmtree(clean.path)


@pytest.fixture(scope="module")
def release(pmuscope):
    return pmuscope("--version").stdout.split()[1]


@pytest.fixture(scope="module")
def packages(root, release, tmp_path_factory):
    """The last commit's, in /stage/new; in /stage/old, an earlier release with a broken module."""
    for name, change in (("new", "true"), ("old", f"""{BREAK_THE_MODULE}
            sed -i s/{release}/{OLD}/ dkms.conf debian/changelog include/pmuscope/netlink.h""")):
        checkout = tmp_path_factory.mktemp(name)
        subprocess.run(f"git clone -q file://{ROOT} . && {change} && make deb", shell=True,
                       cwd=checkout, check=True)
        shutil.copytree(checkout / "build", root.path / "stage" / name)
        shutil.rmtree(checkout)
    return sorted((root.path / "stage/new").glob("*.deb"))


def assert_reads_recordings(root):
    assert json.loads(root.run("pmuscope report --json 2>/dev/null"))["samples"] == 7


def assert_profiles(root):
    """Returns what doctor says once the kernel demands signatures."""
    top, branches, doctor = map(json.loads, root.boot("""
        test ! -e /sys/module/pmuscope
        pmuscope top -n 1 -I 100ms --json
        pmuscope branches --json -- /stage/virtual 300000
        rmmod pmuscope
        echo 1 >/sys/module/module/parameters/sig_enforce
        pmuscope doctor --json || true""").splitlines())
    assert [cpu["cpu"] for cpu in top["cpus"]] == [0, 1]
    worst = branches["sites"][0]
    assert worst["symbol"].startswith("random_site")
    assert worst["mispredicted"] / worst["taken"] == pytest.approx(0.5, abs=0.1)
    return doctor


def test_lintian_has_nothing_to_say(packages):
    result = subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning", *packages],
                            capture_output=True, text=True)
    assert len(packages) == 2 and result.returncode == 0, result.stdout


def test_the_packages(root, packages, release):
    before = root.files()
    said = root.run("apt-get install -y ./old/*.deb; dpkg --audit")
    assert "module is NOT installed" in said and "make.log" in said
    assert root.run("pmuscope --version") == f"pmuscope {OLD}\n"
    assert_reads_recordings(root)

    root.run("apt-get install -y ./new/*.deb")
    assert root.run("dkms status 2>/dev/null") == (
        f"pmuscope/{release}, {root.linux.release}, x86_64: installed\n")
    assert [name for name in root.files() if OLD in name and "pmuscope" in name] == []
    assert [name for name in root.files() if ".wants/pmuscope" in name
            and not name.startswith("var/")] == []
    subprocess.run(["systemd-analyze", "verify", "--man=no", "--recursive-errors=no",
                    f"--root={root.path}", "pmuscope-metrics.service"], check=True)
    assert "DKMS module signing key" in root.run("modinfo -F signer -k $(uname -r) pmuscope")
    blocker, = (check for check in assert_profiles(root)["checks"] if check["status"] == "blocked")
    assert blocker["check"] == "secure-boot" and "/var/lib/dkms/mok.pub" in blocker["cure"]

    root.run("apt-get purge -y --autoremove pmuscope pmuscope-dkms")
    assert root.files() ^ before == set()


def test_a_git_clone(root, release):
    subprocess.run(["git", "clone", "-q", "--bare", f"file://{ROOT}", root.path / "stage/origin"],
                   check=True)
    clone = "git clone -q file:///stage/origin checkout; cd checkout"
    said = root.run(f"""{clone}; {BREAK_THE_MODULE}
        sed -i s/{release}/{OLD}/ dkms.conf include/pmuscope/netlink.h
        make install; rm -r /stage/checkout""")
    assert "module is NOT installed" in said
    assert_reads_recordings(root)

    assert "through DKMS" in root.run(f"{clone}; make install; rm -r /stage/checkout")
    assert [name for name in root.files() if OLD in name and "pmuscope" in name] == []
    assert_profiles(root)

    root.run(f"{clone}; make uninstall")
    assert [name for name in root.files() if "pmuscope" in name] == []
    assert root.run("dkms status 2>/dev/null\n! modinfo -k $(uname -r) pmuscope 2>/dev/null") == ""
