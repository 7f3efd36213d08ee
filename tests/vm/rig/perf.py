# SPDX-License-Identifier: GPL-2.0-only
"""Builds stock perf, the referee, from Debian's Linux 6.12 source."""

import shutil
from pathlib import Path

from . import cache, debian

SOURCE_FOLDERS = ["Makefile", "arch/arm64/tools", "arch/x86", "include", "lib", "scripts", "tools"]
LEFT_OUT = """AUXTRACE CAPSTONE GTK2 JVMTI LIBAUDIT LIBBABELTRACE LIBBPF LIBCAP LIBCRYPTO
    LIBDEBUGINFOD LIBLLVM LIBNUMA LIBPERL LIBPFM4 LIBPYTHON LIBTRACEEVENT LIBUNWIND LZMA
    PERF_READ_VDSO32 PERF_READ_VDSOX32 SDT SHELLCHECK SLANG""".split()
OPTIONS = ["WERROR=0", "DEBUG=0", "EXTRA_CFLAGS=-g0", "JEVENTS_ARCH=x86", "BUILD_BPF_SKEL=0",
           *(f"NO_{feature}=1" for feature in LEFT_OUT)]


def _build(build: cache.Build) -> None:
    source = debian.unpack_linux(build, *SOURCE_FOLDERS)
    build.run("make", "-C", source / "tools/perf", f"-j{cache.JOBS}", f"JOBS={cache.JOBS}",
              *OPTIONS, "perf")
    (build.path / "bin").mkdir()
    (source / "tools/perf/perf").rename(build.path / "bin/perf")
    (source / "tools/perf/pmu-events/arch/x86").rename(build.path / "pmu-events")
    shutil.rmtree(source)


def _piece() -> Path:
    inputs = [debian.current(debian.LINUX_SOURCE), *OPTIONS]
    return cache.piece("perf", "perf (a few minutes, once)", inputs, _build)


def program() -> Path:
    return _piece() / "bin/perf"


def pmu_events() -> Path:
    """Linux's tools/perf/pmu-events/arch/x86."""
    return _piece() / "pmu-events"
