# SPDX-License-Identifier: GPL-2.0-only
"""Builds what the guest runs: the rig's programs, the tool, the workloads and the module."""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import CHECKOUT, VM_DIR, RigError, cache
from .kernel import Kernel

BUILD = CHECKOUT / "build"
SOURCES = VM_DIR / "guest"
PROGRAMS = {"init": ["init.c", "agent.c"],
            **{f"bin/pmu-{name}": [f"pmu-{name}.c"] for name in ("meter", "msr", "nmi", "quirk")}}
FLAGS = "-std=gnu11 -D_GNU_SOURCE -O2 -Wall -Werror -static -s".split()
MODULE = "pmuscope"


def programs() -> Path:
    def compile_all(build: cache.Build) -> None:
        (build.path / "bin").mkdir()
        for name, files in PROGRAMS.items():
            build.run("cc", *FLAGS, "-o", name, *(SOURCES / file for file in files))

    inputs: list[str | Path] = [*FLAGS, VM_DIR / "pmu/port.h", *sorted(SOURCES.glob("*.[ch]"))]
    return cache.piece("guest", "the guest's programs", inputs, compile_all)


def make(*targets: str) -> None:
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "tests.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = subprocess.run(["make", "-s", f"-j{cache.JOBS}", "-C", CHECKOUT, *targets],
                                env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode:
        raise RigError(f"{result.stdout}make {' '.join(targets)} failed")


def _module_sources() -> list[Path]:
    """dkms.conf and the sources, without what an in-tree build may have left."""
    found = [file for folder in ("kmod", "include") for file in (CHECKOUT / folder).rglob("*")]
    built = re.compile(r"^\.|\.(o|ko|mod|mod\.c|order|symvers)$")
    return [CHECKOUT / "dkms.conf",
            *sorted(file for file in found if file.is_file() and not built.search(file.name))]


def _install_with_dkms(build: cache.Build, kernel: Kernel) -> None:
    version = re.search(r'(?m)^PACKAGE_VERSION="?([^"\n]+)', (CHECKOUT / "dkms.conf").read_text())
    if not version:
        raise RigError("dkms.conf has no PACKAGE_VERSION")
    sources, tree, modules = build.path / "src", build.path / "dkms", build.path / "lib/modules"
    for file in _module_sources():
        copy = sources / f"{MODULE}-{version[1]}" / file.relative_to(CHECKOUT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    tree.mkdir()
    shutil.copytree(kernel.modules, modules / kernel.release)
    options: list[str | Path] = [
        f"{MODULE}/{version[1]}", "-k", kernel.release, "--sourcetree", sources, "--dkmstree", tree,
        "--installtree", modules, "--kernelsourcedir", kernel.build_tree, "--no-depmod",
        "-j", str(cache.JOBS)]
    try:
        for command in ["dkms", "add"], ["dkms", "build"], ["fakeroot", "dkms", "install"]:
            # With no signing program, DKMS neither reads nor creates the machine's key.
            build.run(*command, *options, sign_file="/dev/null", NO_WEAK_MODULES="1")
    except RigError as error:
        logs = "".join(log.read_text(errors="replace") for log in tree.rglob("make.log"))
        raise RigError(f"{logs}{error}") from None
    build.run("depmod", "-b", build.path, kernel.release)


def modules_with_ours(kernel: Kernel) -> Path:
    """A /lib/modules/RELEASE into which DKMS has installed the module."""
    if not (CHECKOUT / "dkms.conf").exists():
        raise RigError("this checkout has no dkms.conf; use --no-module")
    sources = _module_sources()
    inputs: list[str | Path] = [str(kernel.root), *sources,
                                *(str(file.relative_to(CHECKOUT)) for file in sources)]
    root = cache.piece("module", f"the module for {kernel.release}", inputs,
                       lambda build: _install_with_dkms(build, kernel))
    return root / "lib/modules" / kernel.release
