# SPDX-License-Identifier: GPL-2.0-only
"""Turns a Spec into an initramfs and QEMU's command line."""

import os
import shutil
import subprocess
from pathlib import Path

from . import CHECKOUT, cache, debian, guest, kernel, perf, qemu
from .spec import NEEDS_KPTI, Spec

Step = tuple[str | Path, ...]

BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "msr"]
NINE_P = "trans=virtio,version=9p2000.L,msize=512000"
# The guest has its own of these. The host's other top-level entries appear read-only.
PRIVATE = {"dev", "lib", "proc", "run", "sys", "tmp", "vm"}
PASSED_VARIABLES = ["TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "LC_CTYPE"]
FIRMWARE = ["/usr/share/seabios", "/usr/share/qemu"]
KERNEL_ARGUMENTS = [
    *"console=ttyS0 loglevel=5 oops=panic panic=-1 tsc=reliable msr.allow_writes=on".split(),
    # At so slow a clock, perf would otherwise keep lowering its sample rate.
    "sysctl.kernel.perf_cpu_time_max_percent=0",
    # These only save time.
    *"""no_timer_check acpi=noirq cryptomgr.notests raid=noautodetect i8042.noaux i8042.nokbd
    initcall_blacklist=jent_mod_init transparent_hugepage=madvise""".split(),
]


def _boot_modules(linux: kernel.Kernel) -> Path:
    """The modules that reach the host's files, uncompressed, and numbered in loading order."""
    def unpack(build: cache.Build) -> None:
        build.shell("""modprobe -d "$1" -S "$2" -C /dev/null -a --show-depends "${@:3}" |
            awk '$1 == "insmod" && !seen[$2]++ { print 10 + NR, $2 }' |
            while read -r number file; do xz -dcf "$file" >"$number.ko"; done""",
                    linux.root, linux.release, *BOOT_MODULES)

    return cache.piece("boot", "the boot modules", [str(linux.root), *BOOT_MODULES], unpack)


def _host_files(folder: Path, skipped: set[str]) -> list[Step]:
    steps: list[Step] = []
    for entry in sorted(folder.iterdir()):
        if entry.name in skipped:
            continue
        if entry.is_symlink():
            steps.append(("link", os.readlink(entry), f"/new{entry}"))
        elif entry.is_dir():
            steps.append(("bind", f"/host{entry}", f"/new{entry}"))
    return steps


def _file_systems(tools: dict[str, Path], share: Path | None) -> list[Step]:
    steps: list[Step] = [("share", "host", "/host", f"{NINE_P},cache=loose"),
                         ("mount", "tmpfs", "/new", "mode=755"), *_host_files(Path("/"), PRIVATE)]
    steps += [("mount", "devtmpfs", "/new/dev"), ("mount", "proc", "/new/proc"),
              ("mount", "sysfs", "/new/sys"), ("mount", "cgroup2", "/new/sys/fs/cgroup"),
              ("mount", "devpts", "/new/dev/pts", "ptmxmode=666")]
    steps += [("mount", "tmpfs", f"/new/{name}") for name in ("tmp", "run", "dev/shm", "var/tmp")]
    # /lib is rebuilt from links, so that it can hold the guest's modules.
    steps += [("mkdir", "/new/lib"),
              *(("link", entry, f"/new/lib/{entry.name}") for entry in Path("/usr/lib").iterdir()
                if entry.name != "modules")]
    steps += [("bind", f"/host{source}", f"/new{target}") for target, source in tools.items()]
    if share:
        steps.append(("share", "share", f"/new{share}", f"{NINE_P},cache=mmap"))
    return [*steps, ("root", "/new"), ("link", "/proc/self/fd", "/dev/fd"),
            *(("link", f"/proc/self/fd/{number}", f"/dev/{name}")
              for number, name in enumerate(["stdin", "stdout", "stderr"]))]


def _plan(spec: Spec, linux: kernel.Kernel, share: Path | None) -> list[Step]:
    modules = guest.modules_with_ours(linux) if spec.module is True else linux.modules
    tools = {str(CHECKOUT): CHECKOUT, f"/lib/modules/{linux.release}": modules,
             "/vm/rig": guest.programs() / "bin"}
    if spec.perf:
        tools["/vm/perf"] = perf.program().parent
    variables = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
    variables |= {"HOME": "/run/home", "USER": "root", "PERF_BUILDID_DIR": "/dev/null",
                  "PATH": f"{guest.BUILD}:{guest.BUILD}/workloads:/vm/rig:/vm/perf:"
                          f"{cache.SYSTEM_PATH}"}
    steps: list[Step] = [("load", f"/{file.name}")
                         for file in sorted(_boot_modules(linux).glob("*.ko"))]
    if isinstance(spec.module, Path):
        tools["/vm/module"] = spec.module.resolve().parent
    steps += _file_systems(tools, share)
    steps += [("set", name, value) for name, value in variables.items()]
    steps += [("mkdir", "/run/home"),
              ("write", "/run/home/.perfconfig", "[buildid]\n\tdir = /dev/null\n"),
              *(("write", f"/sys/devices/system/cpu/cpu{cpu}/online", "0") for cpu in spec.offline)]
    if isinstance(spec.module, Path):
        steps.append(("run", "insmod", f"/vm/module/{spec.module.resolve().name}"))
    elif spec.module:
        steps.append(("run", "modprobe", guest.MODULE))
    return [*steps, ("cd", share or "/tmp")]


def _initramfs(spec: Spec, linux: kernel.Kernel, share: Path | None, folder: Path) -> Path:
    root = folder / "initramfs"
    root.mkdir()
    (root / "plan").write_bytes(b"".join(os.fsencode(word) + b"\0" for step in
                                         _plan(spec, linux, share) for word in (*step, "", "")[:4]))
    for file in guest.programs() / "init", *_boot_modules(linux).glob("*.ko"):
        shutil.copy(file, root)
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-O", folder / "initrd"], cwd=root,
                   input="\n".join(os.listdir(root)), text=True, check=True)
    return folder / "initrd"


def _processor(spec: Spec) -> str:
    """QEMU's part of the CPU. Its byte-wise string copies are slow, so ERMS is off."""
    base = "EPYC,xlevel=0x80000022" if spec.amd else "Haswell-noTSX,level=0x23,+smap,+adx"
    hypervisor = "+" if "no-pmu" in spec.quirks else "-"
    return (f"{base},{hypervisor}hypervisor,-erms,-monitor,check=off,"
            f"model-id=Emulated {spec.cpu} @ {spec.mhz}MHz")


def _nine_p(tag: str, folder: Path | str, options: str) -> list[str]:
    path = str(folder).replace(",", ",,")
    return ["-fsdev", f"local,id={tag},path={path},security_model=none,multidevs=remap,{options}",
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag},ioeventfd=off"]


def command(spec: Spec, share: Path | None, folder: Path, port: int) -> list[str]:
    """Builds what is missing. The console goes to folder/console, the agent to descriptor port."""
    debian.require_packages()
    emulator = qemu.emulator()
    linux = kernel.get(spec.kernel)
    guest.make("all", "workloads")
    arguments = [*KERNEL_ARGUMENTS, f"tsc_early_khz={spec.mhz * 800}",
                 "pti=on" if spec.cpu in NEEDS_KPTI else "pti=off", spec.append]
    return [
        str(emulator), "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
        *(word for path in FIRMWARE for word in ("-L", path)),
        "-machine", "pc,smm=off,hpet=off", "-accel", "tcg,thread=single", "-rtc", "clock=vm",
        "-cpu", _processor(spec), "-smp", f"{spec.cpus},sockets=1", "-m", "2048",
        "-kernel", str(linux.image), "-initrd", str(_initramfs(spec, linux, share, folder)),
        "-append", " ".join(arguments), "-serial", f"file:{folder}/console",
        "-chardev", f"socket,id=agent,fd={port}", "-device", "virtio-serial-pci,ioeventfd=off",
        "-device", "virtserialport,chardev=agent", *_nine_p("host", "/", "readonly=on"),
        *(_nine_p("share", share, "readonly=off") if share else []),
    ]


def environment(spec: Spec, real_time: bool) -> dict[str, str]:
    model = [spec.cpu, f"cpus={spec.cpus}", f"mhz={spec.mhz}", *spec.quirks]
    if spec.kernel == kernel.DEBUG:
        model.append("swift-kernel")
    return {"PMUSCOPE_VM_MODEL": " ".join(model),
            **({"PMUSCOPE_VM_REAL_TIME": "1"} if real_time else {})}
