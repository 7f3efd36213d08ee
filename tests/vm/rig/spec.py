# SPDX-License-Identifier: GPL-2.0-only
"""What machine to boot."""

from dataclasses import dataclass
from pathlib import Path

from . import RigError, kernel

INTEL = ["haswell", "skylake", "icelake", "sapphirerapids", "alderlake"]
AMD = ["zen2", "zen3", "zen4", "zen5"]
CPUS = INTEL + AMD
# Lunar Lake is here for perfmon version 6 alone, so most tests leave it out.
ALL_CPUS = [*CPUS, "lunarlake"]
NEEDS_KPTI = ["haswell", "skylake"]
QUIRKS = {
    "no-pmu": "a virtual machine whose hypervisor hides the PMU",
    "no-lbr-freeze": "a Zen 4 or 5 whose LBR cannot freeze",
    "pebs-format-5": "PEBS format 5 in place of 4",
    "swift-kernel": "kernel code is only counted, and ten times as fast; on for the debug kernel",
    "late-nmis": "every PMU interrupt is late",
    "double-nmis": "a second NMI follows each PMU interrupt, back to back",
    "stuck-overflow": "overflow status bits cannot be cleared",
    "miscount": "the core's counters lose one event in five",
    "lbr-faults": "the LBR's registers fault",
    "lbr-reads-zero": "the LBR's registers ignore writes and read as zero",
    "pebs-faults": "the PEBS registers fault",
    "pebs-reads-zero": "the PEBS registers ignore writes and read as zero",
}
MAX_CPUS = 32
MHZ_RANGE = range(20, 5001)


@dataclass(frozen=True)
class Spec:
    cpu: str = "skylake"
    kernel: str = "6.12"
    cpus: int = 2
    offline: tuple[int, ...] = ()
    mhz: int = 200
    quirks: tuple[str, ...] = ()
    # True: built by DKMS and loaded by modprobe. A path: loaded by insmod.
    module: bool | Path = True
    perf: bool = True
    append: str = ""

    def __post_init__(self) -> None:
        for kind, names, known in (("CPU", [self.cpu], ALL_CPUS),
                                   ("quirk", self.quirks, list(QUIRKS)),
                                   ("kernel", [self.kernel], kernel.SERIES)):
            for name in names:
                if name not in known:
                    raise RigError(f"no {kind} is called {name!r}; choose from {', '.join(known)}")
        if not 1 <= self.cpus <= MAX_CPUS:
            raise RigError(f"a machine has 1 to {MAX_CPUS} CPUs, not {self.cpus}")
        if not all(0 < cpu < self.cpus for cpu in self.offline):
            raise RigError(f"only CPUs from 1 to {self.cpus - 1} can be offline")
        if self.mhz not in MHZ_RANGE:
            raise RigError(f"the clock runs at {MHZ_RANGE[0]} to {MHZ_RANGE[-1]} MHz")
        if isinstance(self.module, Path) and not self.module.is_file():
            raise RigError(f"there is no module at {self.module}")

    @property
    def amd(self) -> bool:
        return self.cpu in AMD

    def __str__(self) -> str:
        plain = Spec()
        changed = [f"{name}={value}" for name, value in vars(self).items()
                   if name not in ("cpu", "kernel", "quirks") and value != getattr(plain, name)]
        return "-".join([self.cpu, self.kernel, *self.quirks, *changed]).replace(" ", "")
