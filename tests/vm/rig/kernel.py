# SPDX-License-Identifier: GPL-2.0-only
"""Provides a kernel for the guest, with the tree that builds modules for it."""

import lzma
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import VM_DIR, RigError, cache, debian

STOCK = list(debian.METAPACKAGES)
DEBUG = "debug"
SERIES = [*STOCK, DEBUG]
DEBUG_CONFIG = VM_DIR / "debug.config"
# Of some 4,000 modules, those that the machine boots with or a test may want.
MODULES = ["arch/x86", "drivers/char", "drivers/crypto/ccp", "drivers/powercap", "drivers/virtio",
           "fs/9p", "fs/fscache", "fs/netfs", "fs/overlayfs", "net/9p", "virt"]
UNSTABLE_PACKAGES = "linux-headers-amd64 coreutils dash findutils grep make mawk sed".split()
XZ_MAGIC = b"\xfd7zXZ\0"


@dataclass(frozen=True)
class Kernel:
    release: str
    root: Path

    @property
    def image(self) -> Path:
        return self.root / "image"

    @property
    def modules(self) -> Path:
        return self.root / "lib/modules" / self.release

    @property
    def build_tree(self) -> Path:
        return self.root / "usr/src" / f"linux-headers-{self.release}"


def _keep_modules(kernel: Kernel, unpacked: Path) -> None:
    modules = next(unpacked.glob(f"**/lib/modules/{kernel.release}"))
    (kernel.modules / "kernel").mkdir(parents=True)
    for index in modules.glob("modules.*"):
        index.rename(kernel.modules / index.name)
    for folder in MODULES:
        if (modules / "kernel" / folder).exists():
            shutil.copytree(modules / "kernel" / folder, kernel.modules / "kernel" / folder)


def _keep_image(kernel: Kernel, unpacked: Path) -> None:
    """XZ takes seconds to undo under emulation, so such a kernel boots as ELF, without KASLR."""
    image = (unpacked / f"boot/vmlinuz-{kernel.release}").read_bytes()
    if "CONFIG_KERNEL_XZ=y" in (kernel.build_tree / ".config").read_text():
        image = lzma.LZMADecompressor().decompress(image[image.index(XZ_MAGIC):])
    kernel.image.write_bytes(image)


def _unpack(build: cache.Build, release: str) -> None:
    kernel, unpacked = Kernel(release, build.path), build.path / "unpacked"
    headers = f"linux-headers-{release}"
    parts = [name for name in debian.dependencies(headers)
             if name.startswith(("linux-headers-", "linux-kbuild-"))]
    debian.fetch(build, "download", f"linux-image-{release}", headers, *parts)
    build.shell("dpkg-deb -x linux-image-*.deb unpacked; rm linux-image-*.deb;"
                ' for deb in ./*.deb; do dpkg-deb -x "$deb" .; rm "$deb"; done;'
                " rm -rf lib/modules usr/lib/modules usr/share")
    makefile = kernel.build_tree / "Makefile"
    makefile.write_text(makefile.read_text().replace(" /usr/src/", f" {build.path}/usr/src/"))
    _keep_modules(kernel, unpacked)
    _keep_image(kernel, unpacked)
    shutil.rmtree(unpacked)
    build.run("depmod", "-b", build.path, release)


def _debug_options() -> list[str]:
    return [line for line in DEBUG_CONFIG.read_text().splitlines() if line.startswith("CONFIG_")]


def _build_debug(build: cache.Build) -> None:
    source = debian.unpack_linux(build)
    make: list[str | Path] = ["make", "-C", source, f"-j{cache.JOBS}", "LOCALVERSION=-debug"]
    build.run(*make, "allnoconfig", f"KCONFIG_ALLCONFIG={DEBUG_CONFIG}")
    ignored = set(_debug_options()) - set((source / ".config").read_text().splitlines())
    if ignored:
        raise RigError(f"Linux does not take these of {DEBUG_CONFIG}: {' '.join(sorted(ignored))}")
    build.run(*make, "vmlinux", "modules")
    build.run(*make, "modules_install", f"INSTALL_MOD_PATH={build.path}")
    kernel = Kernel((source / "include/config/kernel.release").read_text().strip(), build.path)
    build.run(*make, "run-command",
              f"KBUILD_RUN_COMMAND=scripts/package/install-extmod-build {kernel.build_tree}")
    (kernel.modules / "build").unlink()
    (source / ".config").rename(kernel.build_tree / ".config")
    (source / "vmlinux").rename(kernel.image)
    shutil.rmtree(source)


def get(series: str) -> Kernel:
    if series == DEBUG:
        root = cache.piece("debug", "the debug kernel (a quarter of an hour, once)",
                           [debian.current(debian.LINUX_SOURCE), *_debug_options()], _build_debug)
        return Kernel(next((root / "lib/modules").iterdir()).name, root)
    release = debian.current(series)
    return Kernel(release, cache.piece("linux", f"Linux {release}", [release, *MODULES],
                                       lambda build: _unpack(build, release)))


def unstable_root() -> Path:
    """A root in which to build modules for Debian's newest kernel, whose tools are too new here."""
    def unpack(build: cache.Build) -> None:
        (debian.unpack_unstable(build, *UNSTABLE_PACKAGES) / "usr/bin/awk").symlink_to("mawk")

    return cache.piece("unstable", "the headers of Debian's newest kernel", UNSTABLE_PACKAGES,
                       unpack) / "root"
