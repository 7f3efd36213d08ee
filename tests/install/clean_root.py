# SPDX-License-Identifier: GPL-2.0-only
"""A minimal Debian in a folder, which passes for a machine that runs the guest's kernel."""
import shlex
import shutil
import subprocess
from pathlib import Path

from vm.machine import Machine, Spec
from vm.rig import cache, debian, kernel

SPEC = Spec("zen4", module=False, perf=False)
# What dpkg, apt and DKMS change of their own accord; DKMS keeps its signing key for good.
CHURN = ("var/cache/", "var/lib/apt/", "var/lib/dpkg/", "var/log/", "var/lib/dkms/mok.", "stage/")


class CleanRoot:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.linux = kernel.get(SPEC.kernel)

    def create(self) -> None:
        release = self.linux.release
        mirrors = [f"deb {uri} {suite} main" for uri, suite in debian.mirrors()]
        subprocess.run(["unshare", "--mount", "mmdebstrap", "--quiet", "--variant=apt",
                        "--skip=cleanup/apt/lists", "--dpkgopt=force-unsafe-io",
                        "--include=dkms,git,libelf1,openssl,pahole", "bookworm", self.path,
                        *mirrors], check=True)
        # The headers' package would install the kernel too. Unpacked, they need their own path.
        headers, modules = self.linux.root / "usr", self.path / "lib/modules" / release
        shutil.copytree(headers, self.path / headers.relative_to("/"), symlinks=True)
        shutil.copytree(self.linux.modules, modules)
        (modules / "build").symlink_to(self.linux.build_tree)
        uname = self.path / "usr/local/bin/uname"
        uname.write_text(f'#!/bin/sh\n[ "$*" = -r ] && echo {release} || exec /bin/uname "$@"\n')
        uname.chmod(0o755)
        (self.path / "stage").mkdir()

    def run(self, script: str) -> str:
        """Runs bash text in it on this machine, unable to load a module. Gives all it printed."""
        result = subprocess.run(
            ["setpriv", "--bounding-set=-sys_module", "unshare", "--pid", "--fork",
             f"--root={self.path}", "--wd=/stage", "--mount-proc", "bash", "-eo", "pipefail", "-c",
             script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={"PATH": f"/usr/local/bin:{cache.SYSTEM_PATH}", "DEBIAN_FRONTEND": "noninteractive",
                 **cache.proxies()}, text=True, check=False)
        assert result.returncode == 0, result.stdout[-6000:]
        return result.stdout

    def boot(self, script: str) -> str:
        """Runs bash text in it on a fresh emulated machine, which has no module of ours."""
        machine = Machine(SPEC)
        try:
            return machine.run(f"""
                for name in dev proc sys; do mount --bind /$name {self.path}/$name; done
                mount -t tmpfs tmp {self.path}/tmp
                PATH=/usr/local/bin:{cache.SYSTEM_PATH} chroot {self.path} \\
                    bash -eo pipefail -c {shlex.quote(script)}""",
                               kernel_may_say="module|PKCS").stdout
        finally:
            machine.close()

    def files(self) -> set[str]:
        """Every file and link, and any folder that bears our name."""
        found = (path for path in self.path.rglob("*")
                 if path.is_symlink() or not path.is_dir() or "pmuscope" in path.name)
        # The headers' path leads through the emulator's cache, which bears our name too.
        skipped = (*CHURN, self.linux.root.parts[1] + "/")
        return {name for path in found
                if not (name := str(path.relative_to(self.path))).startswith(skipped)}
