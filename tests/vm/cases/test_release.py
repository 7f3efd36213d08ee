# SPDX-License-Identifier: GPL-2.0-only
"""A module of another release than the tool's."""
import json

from vm.machine import on


@on("zen4")
def test_another_release_works_and_is_named_with_its_cure(vm, pmuscope):
    release = pmuscope("--version").stdout.split()[1]
    other = release.translate(str.maketrans("0123456789", "9" * 10))
    vm.run("xz -dcf $(modinfo -n pmuscope) >other.ko")
    module = vm.scratch / "other.ko"
    module.write_bytes(module.read_bytes().replace(f"{release}\0".encode(), f"{other}\0".encode()))
    try:
        result = vm.run("rmmod pmuscope; insmod other.ko; pmuscope stat --json -e cycles -- true")
        words = f"release {other} of the module is loaded, and this tool is {release}"
        assert result.stderr.count(words) == 1 and "modprobe -r pmuscope" in result.stderr
        assert json.loads(result.stdout)["events"][0]["count"] > 0
        assert words in vm.run("pmuscope doctor").stdout
    finally:
        cured = vm.run("modprobe -r pmuscope; pmuscope stat -e cycles -- true")
    assert cured.stderr == ""
