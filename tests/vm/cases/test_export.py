# SPDX-License-Identifier: GPL-2.0-only
"""`export` from a command to a coloured flame graph in one step."""

from cli.flames import frames_of
from vm.machine import on


def rate(frames, command, words):
    return float(next(note for note in frames[command].notes if words in note).split()[0])


@on("skylake", "zen4")
def test_each_colour_singles_out_its_workload(vm):
    # At the usual rates, so slow a CPU runs more ops in interrupts than `chase` does between them.
    result = vm.run("pmuscope export -F 1000 --colour stalls -- "
                    "sh -c 'echo noise; mispredict 2500000; chase 400000; serial 800000; exit 3'",
                    check=False)
    assert result.returncode == 3 and "noise" in result.stderr
    frames = frames_of(result.stdout)
    for words, culprit in ("branch-misses", "mispredict"), ("waiting", "chase"):
        rates = {name: rate(frames, name, words) for name in ("mispredict", "chase", "serial")}
        assert rates.pop(culprit) > 5 * max(rates.values())
    assert frames["chase"].fill != frames["serial"].fill
    assert any(stack.startswith("mispredict;__libc_start_call_main;") for stack in frames)
