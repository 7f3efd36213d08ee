# SPDX-License-Identifier: GPL-2.0-only
"""An address gets the right name or none, whatever has become of its binary."""
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from cli.recording import (BASE, PID, Binary, Recording, compile_program, output_of, padded,
                           string)

SOURCE = """\
#include <unistd.h>
static __attribute__((noipa)) int hidden(int n) { return n * 3; }
int main(int n, char **v) { write(1, "!", 1); pause(); return hidden(n); }
"""
OTHER = SOURCE.replace("hidden", "impostor")
TEXT = 0xffffffff81000000


@pytest.fixture
def app(tmp_path):
    (tmp_path / "bin").mkdir()
    return compile_program(tmp_path / "bin" / "app", SOURCE, ["-w"])


@pytest.fixture
def look_up(analyse, tmp_path):
    """Gives the hottest row's name and line, and the notes."""
    def run(recording, *arguments):
        report = analyse("report", recording, "--by", "line", *arguments, timeout=60,
                         env={**os.environ, "HOME": str(tmp_path)})
        return report["rows"][0]["symbol"], report["rows"][0]["source"], " ".join(report["notes"])

    return run


def one_sample(binary, function="hidden", pid=PID):
    recording = Recording()
    recording.load(binary, pid)
    recording.sample(binary.at(function), pid)
    return recording


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-no-pie", "-static"], ["-shared", "-fPIC"],
                                   ["-gdwarf-4", "-gz"], ["-fuse-ld=gold"], ["-flto"]])
def test_kinds_of_binary(look_up, tmp_path, flags):
    binary = compile_program(tmp_path / "app", SOURCE, ["-w", *flags])
    assert look_up(one_sample(binary)) == ("hidden", "app.c:2", "")


def test_lines_without_an_address_index(look_up, app):
    output_of("objcopy", "-R", ".debug_aranges", app.path)
    assert look_up(one_sample(app))[1] == "app.c:2"


@pytest.mark.parametrize("symbol, name", [
    ("_ZN2ns5ShapeIiE4areaERKd", "ns::Shape<int>::area(double const&)"),
    ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
    ("_RNvNtCs1234_7mycrate6parser5parse", "mycrate::parser::parse"),
])
def test_cpp_and_rust_names(look_up, app, symbol, name):
    output_of("objcopy", "--redefine-sym", f"hidden={symbol}", app.path)
    assert look_up(one_sample(app))[0] == name


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now"], ["-fcf-protection", "-Wl,-z,ibtplt"]])
def test_plt_stubs_bear_the_name_of_their_function(look_up, tmp_path, flags):
    binary = compile_program(tmp_path / "app", SOURCE, ["-w", *flags])
    for name in "write@plt", "pause@plt":
        assert look_up(one_sample(binary, name))[0] == name


def test_a_stripped_function_is_one_row_under_its_address(analyse, app):
    recording = one_sample(app)
    recording.sample(app.at("hidden", "ret"))
    output_of("strip", app.path)
    assert [(row["symbol"], row["samples"]) for row in analyse("report", recording)["rows"]] == [
        (f"[unnamed {app.at('hidden') - BASE:#x}]", 2)]


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_a_linked_debug_file_is_used_only_if_it_matches(look_up, tmp_path, flags):
    binary = compile_program(tmp_path / "app", SOURCE, ["-w", *flags])
    debug = tmp_path / "app.debug"
    output_of("objcopy", "--only-keep-debug", binary.path, debug)
    output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary.path)
    assert look_up(one_sample(binary))[:2] == ("hidden", "app.c:2")
    compile_program(tmp_path / "other", OTHER, ["-w", *flags]).path.rename(debug)
    assert look_up(one_sample(binary))[0].startswith("[unnamed")


def test_a_debug_file_by_build_id(look_up, app, tmp_path):
    digits = app.build_id.hex()
    debug = tmp_path / "store/.build-id" / digits[:2] / f"{digits[2:]}.debug"
    debug.parent.mkdir(parents=True)
    output_of("objcopy", "--only-keep-debug", app.path, debug)
    output_of("strip", app.path)
    assert look_up(one_sample(app), "--symbols", tmp_path / "store")[:2] == ("hidden", "app.c:2")


def test_a_rebuilt_binary_is_reported_and_its_old_build_is_accepted(look_up, app, tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(app.path, tmp_path / "old")
    compile_program(app.path, OTHER, ["-w"])
    name, _, notes = look_up(one_sample(app))
    assert name == "[unknown]" and "app: rebuilt" in notes
    assert look_up(one_sample(app), "--symbols", tmp_path / "old")[0] == "hidden"
    cache = tmp_path / ".debug/.build-id" / app.build_id.hex()[:2] / app.build_id.hex()[2:]
    cache.mkdir(parents=True)
    shutil.copy(tmp_path / "old/app", cache / "elf")
    name, _, notes = look_up(one_sample(app))
    assert name == "hidden" and "rebuilt" in notes


def test_without_a_build_id_the_inode_and_the_date_must_fit(look_up, app, tmp_path):
    def recorded(inode):
        recording = Recording()
        recording.mmap(app.path, app.start, app.size, app.offset, inode=inode)
        recording.sample(app.at("hidden"))
        return recording.write(tmp_path / "r.data")

    inode = app.path.stat().st_ino
    assert look_up(recorded(inode))[0] == "hidden"
    assert "rebuilt" in look_up(recorded(inode + 1))[2]
    os.utime(recorded(inode), (1, 1))
    assert "rebuilt" in look_up(tmp_path / "r.data")[2]


def test_a_deleted_or_contained_binary_is_reached_through_its_process(look_up, app):
    with subprocess.Popen([app.path], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.read(1)
            app.path.unlink()
            for app.path in f"{app.path} (deleted)", "/bin/sh":
                assert look_up(one_sample(app, pid=process.pid))[:2] == ("hidden", "app.c:2")
        finally:
            process.kill()


def test_a_binary_is_found_beside_its_recording(look_up, app, tmp_path):
    app.path.rename(tmp_path / "app")
    assert look_up(one_sample(app))[0] == "hidden"


def test_a_fifo_a_device_or_rubbish_in_place_of_a_binary(look_up, app):
    image = app.path.read_bytes()
    for make in (os.mkfifo, lambda path: path.symlink_to("/dev/zero"),
                 lambda path: path.write_bytes(image[:100])):
        app.path.unlink()
        make(app.path)
        name, _, notes = look_up(one_sample(app))
        assert name == "[unknown]" and "no symbols for app" in notes


def test_jit_maps(look_up, tmp_path):
    recording = Recording()
    recording.mmap("//anon", 0x7000, 0x1000)
    recording.sample(0x7110)
    assert "perf-PID.map" in look_up(recording)[2]
    (tmp_path / f"perf-{PID}.map").write_bytes(
        b"7100 20 replaced long ago\r\nnonsense\n0x7100 0x20 JS:*run a.js:1\r\n7000 10 other")
    assert look_up(recording, "--symbols", tmp_path)[0] == "JS:*run a.js:1"


def test_the_vdso_of_this_kernel_only(look_up, tmp_path):
    start, end = (int(part, 16) for part in re.search(
        r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text()).groups())
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        (tmp_path / "vdso").write_bytes(memory.read(end - start))
    offset = int(re.search(r"(\w+) T __vdso_time", output_of("nm", "-D", tmp_path / "vdso"))[1], 16)
    recording = Recording()
    recording.mmap("[vdso]", BASE, end - start)
    recording.sample(BASE + offset)
    assert look_up(recording)[0] == "[unknown]"
    recording.extra_features[4] = string(os.uname().release)
    assert look_up(recording)[0] == "__vdso_time"


def kernel_recording(text, address):
    recording = Recording()
    recording.mmap("[kernel.kallsyms]_text", text, 0x100000, text, pid=-1)
    recording.mmap("/lib/modules/6.1/fast-net.ko.xz", TEXT + 0x3f000000, 0x4000, pid=-1)
    recording.side_band(17, struct.pack("<QIHH", TEXT + 0x3f100000, 64, 1, 0)
                        + padded("bpf_prog_1_filter"), 0, None)
    recording.sample(address)
    return recording


@pytest.mark.parametrize("text, address, name", [
    (TEXT, TEXT + 0x110, "schedule"),
    (TEXT + 0x200000, TEXT + 0x200110, "schedule"),
    (TEXT, TEXT + 0x3f000020, "fast_poll"),
    (TEXT + 0x200000, TEXT + 0x3f000020, "[unknown]"),
    (TEXT, TEXT + 0x3f100008, "bpf_prog_1_filter"),
])
def test_a_saved_kallsyms_follows_relocation(look_up, tmp_path, text, address, name):
    (tmp_path / "kallsyms").write_text(
        f"{TEXT:x} T _text\n{TEXT + 0x100:x} t __schedule\n{TEXT + 0x100:x} T schedule\n"
        f"{TEXT + 0x200:x} T _etext\n{TEXT + 0x3f000010:x} t fast_poll\t[fast_net]\n")
    assert look_up(kernel_recording(text, address), "--kallsyms", tmp_path / "kallsyms")[0] == name


def test_another_kernel_never_gets_the_names_of_this_one(look_up):
    name, _, notes = look_up(kernel_recording(TEXT, TEXT + 0x11000))
    assert name == "[unknown]" and "another kernel" in notes


def test_vmlinux_gives_names_and_lines(look_up, tmp_path):
    compile_program(tmp_path / "vmlinux", SOURCE, ["-w", "-no-pie", "-Wl,--defsym=_text=_init"])
    image = Binary(tmp_path / "vmlinux")
    recording = kernel_recording(TEXT, TEXT + image.at("hidden") - image.start)
    assert look_up(recording, "--symbols", tmp_path)[:2] == ("hidden", "vmlinux.c:2")
