# SPDX-License-Identifier: GPL-2.0-only
"""Unpacks a stock Debian kernel for the guest, with the tree that builds modules for it."""

import lzma
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian

SERIES = list(debian.METAPACKAGES)
# Of some 4,000 modules, those that the machine boots with or a test may want.
MODULES = ["arch/x86", "drivers/char", "drivers/crypto/ccp", "drivers/powercap", "drivers/virtio",
           "fs/9p", "fs/fscache", "fs/netfs", "fs/overlayfs", "net/9p", "virt"]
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


def get(series: str) -> Kernel:
    release = debian.current(series)
    return Kernel(release, cache.piece("linux", f"Linux {release}", [release, *MODULES],
                                       lambda build: _unpack(build, release)))
