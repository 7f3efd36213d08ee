# SPDX-License-Identifier: GPL-2.0-only
"""Builds QEMU's objects once, and links them with each version of the PMU model."""

import hashlib
import json
import re
import shlex
import shutil
import urllib.request
from pathlib import Path

from . import VM_DIR, RigError, cache, debian

UPSTREAM = "https://download.qemu.org/qemu-7.2.0.tar.xz"
UPSTREAM_SHA256 = "5b49ce2687744dad494ae90a898c52204a3406e84d072482a1e1be854eeb2157"
DEBIAN_SHA256 = "91aca71520040edc40b8d437aa3004dae614f58e286cf653ee8996c07af2962f"
PROGRAM = "qemu-system-x86_64"
PATCH = VM_DIR / "qemu-hooks.patch"
MODEL = VM_DIR / "pmu"
GLUE = MODEL / "qemu.c"
DEVICES = ["I440FX", "VIRTIO_PCI", "VIRTIO_9P", "VIRTIO_SERIAL"]
CONFIGURE = """--target-list=x86_64-softmmu --without-default-features --without-default-devices
    --with-devices-x86_64=pmuscope --enable-tcg --enable-virtfs --enable-attr --enable-cap-ng
    --disable-install-blobs --with-git-submodules=ignore --disable-debug-info --disable-werror
    --disable-pie --disable-stack-protector --disable-qom-cast-debug --disable-fdt""".split()
# Debian ships the 7.2.x releases as patches. These files' fixes keep SSE and BMI code correct.
STABLE_FIXES = r"target/i386/(ops_sse\.h|tcg/(decode-new|emit)\.)|tcg/(optimize|tcg)\.c"
# Code generation matches QEMU's, or the link cannot inline the model into the glue.
MODEL_FLAGS = """-std=gnu11 -O2 -g -flto -fno-pie -mcx16 -fwrapv -fno-strict-aliasing
    -Wall -Wextra -Werror -Wno-missing-field-initializers""".split()


def _fetch(build: cache.Build) -> Path:
    """Debian's tarball, or upstream's where apt cannot supply it."""
    try:
        debian.fetch(build, "source", "--download-only", "qemu")
        tarball, expected = next(build.path.glob("qemu_7.2*.orig.tar.xz")), DEBIAN_SHA256
    except (RigError, StopIteration):
        tarball, expected = build.path / "qemu_upstream.tar.xz", UPSTREAM_SHA256
        try:
            with urllib.request.urlopen(UPSTREAM, timeout=60) as reply:
                tarball.write_bytes(reply.read())
        except OSError as error:
            raise RigError(f"neither apt (see {build.log}) nor {UPSTREAM} ({error}) "
                           "supplied QEMU's source") from None
    if hashlib.sha256(tarball.read_bytes()).hexdigest() != expected:
        raise RigError(f"{tarball} does not have the pinned SHA-256 {expected}")
    return tarball


def _apply_stable_fixes(build: cache.Build, source: Path) -> None:
    """From the rest of Debian's source package, which apt has checked against its signed index."""
    for packaging in build.path.glob("qemu_*.debian.tar.xz"):
        build.run("tar", "xf", packaging, "-C", source, "--no-same-owner", "debian/patches")
    releases = sorted(source.glob("debian/patches/v7.2.*.diff"),
                      key=lambda file: int(file.stem.rsplit(".", 1)[1]))
    for release in releases:
        for part in release.read_bytes().split(b"\ndiff --git a/"):
            if re.match(STABLE_FIXES.encode(), part):
                (build.path / "fix.patch").write_bytes(part + b"\n")
                build.run("patch", "-p1", "-i", build.path / "fix.patch", cwd=source)


def _drop_lines(path: Path, pattern: str) -> None:
    path.write_text(re.sub(rf"(?m)^{pattern}.*\n", "", path.read_text()))


def _build_objects(build: cache.Build) -> None:
    source, out = build.path / "source", build.path / "source/build"
    out.mkdir(parents=True)
    build.run("tar", "xf", _fetch(build), "-C", source, "--strip-components=1", "--no-same-owner")
    _apply_stable_fixes(build, source)
    build.run("patch", "-p1", "--fuzz=0", "-i", PATCH, cwd=source)
    # Firmware comes from packages, and nothing here needs device trees.
    _drop_lines(source / "meson.build", r"subdir\('(pc-bios|tests)")
    _drop_lines(source / "configs/targets/x86_64-softmmu.mak", "TARGET_NEED_FDT")
    (source / "configs/devices/x86_64-softmmu/pmuscope.mak").write_text(
        "".join(f"CONFIG_{device}=y\n" for device in DEVICES))
    build.run("../configure", *CONFIGURE, cwd=out)
    build.shell('ninja -C "$1" -t compdb -x >commands.json', out)
    inputs = [word for word in _command(build.path, PROGRAM)
              if word.endswith((".o", ".a", ".fa")) and not word.startswith("/")]
    build.run("ninja", f"-j{cache.JOBS}", "qemu.syms", "block.syms", *inputs, cwd=out)
    for download in build.path.glob("qemu_*"):
        download.unlink()
    shutil.rmtree(source / "tests")


def _command(objects: Path, output_suffix: str) -> list[str]:
    """The command with which QEMU's own build makes a file."""
    entries = json.loads((objects / "commands.json").read_text())
    return next(shlex.split(entry["command"]) for entry in entries
                if entry["command"] and entry["output"].endswith(output_suffix))


def _link(build: cache.Build, objects: Path) -> None:
    out = objects / "source/build"
    like_a_helper = _command(objects, "target_i386_tcg_misc_helper.c.o")
    # The glue names QEMU's headers in angle brackets, since both sides have a cpu.h.
    flags = [word.replace("-iquote", "-I") for word in like_a_helper[:like_a_helper.index("-MD")]]
    build.run(*flags, "-Werror", "-g", "-flto",
              "-c", GLUE, "-o", build.path / "qemu.o", cwd=out)
    build.run("cc", *MODEL_FLAGS, "-c", *(file for file in MODEL.glob("*.c") if file != GLUE))
    link = _command(objects, PROGRAM)
    link[link.index("-o") + 1] = str(build.path / PROGRAM)
    model = sorted(build.path.glob("*.o"))
    build.run(link[0], *model, *link[1:], "-O2", "-flto", "-no-pie", "-lZydis", cwd=out)
    for file in model:
        file.unlink()


def emulator() -> Path:
    base: list[str | Path] = [DEBIAN_SHA256, STABLE_FIXES, PATCH, *DEVICES, *CONFIGURE]

    def link(build: cache.Build) -> None:
        _link(build, cache.piece("qemu", "QEMU (a few minutes, once)", base, _build_objects))

    inputs = [*base, *MODEL_FLAGS, *sorted(MODEL.glob("*.[ch]"))]
    return cache.piece("emulator", "the emulator", inputs, link) / PROGRAM
