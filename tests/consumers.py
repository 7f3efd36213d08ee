# SPDX-License-Identifier: GPL-2.0-only
"""Debian's builds of the programs that read our output. They are unpacked, not installed: some
would start servers on every interface, and of others we need one file."""
from pathlib import Path

from vm.rig import cache, debian

# A program, with its package and the files to take from that.
PROGRAMS = {
    "pprof": ("golang-1.19-go", "*/pprof"),
    "prometheus": ("prometheus", "*/bin/*"),
    "promtool": ("prometheus", "*/bin/*"),
    "prometheus-node-exporter": ("prometheus-node-exporter", "*/bin/*"),
    "llvm-bolt": ("bolt-16", "*/llvm-16/bin/*bolt"),
    "perf2bolt": ("bolt-16", "*/llvm-16/bin/*bolt"),
}


def consumer(name: str) -> Path:
    package, files = PROGRAMS[name]

    def unpack(build: cache.Build) -> None:
        debian.fetch(build, "download", package)
        build.shell('dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards "$1"; rm ./*.deb', files)

    folder = cache.piece("consumer", package, [package, files], unpack)
    return next(path for path in folder.rglob(name) if path.is_file())
