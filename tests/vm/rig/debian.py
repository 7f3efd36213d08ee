# SPDX-License-Identifier: GPL-2.0-only
"""Fetches Debian 12's packages through a private apt state, which needs no root."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from . import VM_DIR, RigError, cache

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
PUBLIC_MIRRORS = [("http://deb.debian.org/debian", "bookworm"),
                  ("http://deb.debian.org/debian-security", "bookworm-security")]
METAPACKAGES = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
LINUX_SOURCE = "linux-source-6.12"


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False,
                          env={"PATH": cache.SYSTEM_PATH, "LC_ALL": "C"}).stdout


def require_packages() -> None:
    """Fails with the list of what packages.txt wants and this machine lacks."""
    wanted = (VM_DIR / "packages.txt").read_text().split()
    if not shutil.which("apt-get", path=cache.SYSTEM_PATH):
        raise RigError("the guest kernels are fetched with apt and dpkg. Install those, and your "
                       f"distribution's equivalents of: {' '.join(wanted)}")
    states = _output("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n").splitlines()
    installed = {line.split()[1] for line in states if line.startswith("installed ")}
    missing = [name for name in wanted if name not in installed]
    if missing and "dpkg" in installed:
        raise RigError(f"packages are missing. Run: sudo apt-get install {' '.join(missing)}")


def mirrors() -> list[tuple[str, str]]:
    """This machine's own Debian 12 mirrors, or the public ones."""
    lines = _output("apt-get", "indextargets", "--format", "$(ORIGIN) $(REPO_URI) $(CODENAME)")
    own = sorted(set(re.findall(r"^Debian (\S+) (bookworm|bookworm-security)$", lines, re.M)))
    return own if len({suite for _, suite in own}) == len(PUBLIC_MIRRORS) else PUBLIC_MIRRORS


def _options(state: Path) -> list[str]:
    settings = {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-",
                "Dir::Etc::PreferencesParts": state / "empty", "Dir::State::Lists": state / "lists",
                "Dir::State::Status": state / "status", "Dir::Cache": state / "archives",
                "APT::Sandbox::User": "root", "Acquire::Retries": 3, "Acquire::Languages": "none"}
    return ["-c", str(state / "apt.conf"), *(f"-o{name}={to}" for name, to in settings.items())]


def _field(state: Path, package: str, name: str) -> str:
    record = _output("apt-cache", *_options(state), "show", "--no-all-versions", package)
    found = re.search(rf"^{name}: (.*)$", record, re.M)
    if not found:
        raise RigError(f"the Debian mirror does not offer {package}")
    return found[1]


def _update(build: cache.Build, kinds: list[str], mirrors: list[tuple[str, str]]) -> None:
    state = build.path
    for folder in "lists/partial", "archives", "empty":
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    (state / "apt.conf").write_text("#clear APT::Update;\n")  # the system's hooks need root
    (state / "sources.list").write_text("".join(
        f"{kind} [arch=amd64 signed-by={KEYRING}] {uri} {suite} main\n"
        for uri, suite in mirrors for kind in kinds))
    build.run("apt-get", *_options(state), "--error-on=any", "update")


def _update_stable(build: cache.Build) -> None:
    state = build.path
    _update(build, ["deb", "deb-src"], mirrors())
    current = {LINUX_SOURCE: _field(state, LINUX_SOURCE, "Version")}
    for series, package in METAPACKAGES.items():
        current[series] = _field(state, package, "Depends").split()[0].removeprefix("linux-image-")
    (state / "current.json").write_text(json.dumps(current))


def _state() -> Path:
    return cache.piece("apt", "the list of Debian's packages", ["1"], _update_stable)


def current(name: str) -> str:
    """The kernel release of a series, or the version of LINUX_SOURCE, that Debian offers."""
    return str(json.loads((_state() / "current.json").read_text())[name])


def dependencies(package: str) -> list[str]:
    return [entry.split()[0] for entry in _field(_state(), package, "Depends").split(",")]


def fetch(build: cache.Build, *arguments: str) -> None:
    """Runs apt-get download or source in the piece's folder."""
    try:
        build.run("apt-get", *_options(_state()), *arguments)
    except RigError as error:
        raise RigError(f"{error}\nIf Debian has replaced the package, run "
                       "tests/vm/prepare --update") from None


def unpack_linux(build: cache.Build, *folders: str) -> Path:
    """Linux's source, or only these parts of it, in the piece's folder."""
    source = build.path / "source"
    source.mkdir()
    fetch(build, "download", LINUX_SOURCE)
    build.shell("dpkg-deb --fsys-tarfile ./*.deb | tar xO --wildcards './usr/src/linux-source-*' |"
                ' xz -dT0 | tar x -C source --strip-components=1 --no-same-owner "$@"; rm ./*.deb',
                *(f"{LINUX_SOURCE}/{folder}" for folder in folders))
    return source


def unpack_unstable(build: cache.Build, *packages: str) -> Path:
    """A root that holds these packages of Debian unstable and all that they need. None is run."""
    _update(build, ["deb"], [(uri, "unstable") for uri, suite in mirrors() if "-" not in suite])
    (build.path / "archives/archives/partial").mkdir(parents=True, exist_ok=True)
    build.run("apt-get", *_options(build.path), "install", "-y", "--download-only",
              "--no-install-recommends", "base-files", *packages)
    build.shell('for deb in archives/archives/*.deb; do dpkg-deb -x "$deb" root; done;'
                " rm -rf archives lists root/usr/share/{doc,locale,man}")
    return build.path / "root"
