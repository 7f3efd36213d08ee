# SPDX-License-Identifier: GPL-2.0-only
"""What `top` shows in a real terminal, and what its keys do."""
import re

import pytest

CPU_0 = r"^.   0 +\d+% 3\.50 0\.80 .* 12\.5% +12\.5% mispredicted branches"


def first_column(screen, pattern=r"^. +(\d+) +\d+% "):
    return re.findall(pattern, screen, re.MULTILINE)


def test_every_column_fits_80_by_24(replay):
    top = replay()
    top.wait_for(r"CPU LOAD +GHz +IPC TOP-DOWN +BR-MISS CACHE-MISS BOTTLENECK", CPU_0,
                 r"^ +1 .* waiting for memory", r"^ +3 +0% .* idle", "coverage 25%", "none lost")


def test_the_bar_has_a_colour_for_each_share(replay):
    row = next(line for line in replay().screen(colours=True).splitlines() if "mispred" in line)
    parts = re.findall(r"\x1b\[38;5;(\d+)m(▇+)", row)
    assert [len(blocks) for _, blocks in parts] == [4, 8, 2, 2]
    assert len({colour for colour, _ in parts}) == 4


def test_functions_follow_the_selected_cpu(replay):
    top = replay()
    top.wait_for("Functions on all CPUs")
    top.press("Down", "Down", "Down")
    top.wait_for("Functions on CPU 2", r"80\.0% .* Matrix::multiply\(Matrix const&\)",
                 r"20\.0% .* helper", "Do less work", without="walk_list")


def test_drilling_down_and_back(replay):
    top = replay()
    top.press("Down", "Down", "Enter")
    top.wait_for("Threads on CPU 1", r"100\.0% .* walker +4000 +4001", without="server")
    top.press("Enter")
    top.wait_for(r"Functions of walker \(4001\) on CPU 1", "walk_list", without="Threads on")
    top.press("Enter")
    top.wait_for(r"─ walk_list ─+ 240 samples of cycles", r"^ +75\.0% ▇{8} +[0-9a-f]+ call rax",
                 r"^ +25\.0% ▇+ +[0-9a-f]+ ret")
    top.press("Escape")
    top.wait_for("Functions of walker", without="INSTRUCTION")
    top.press("Escape")
    top.wait_for("Threads on CPU 1")
    top.press("Escape")
    top.wait_for("BOTTLENECK", "Functions on CPU 1")


def test_one_key_opens_the_branch_table(replay):
    top = replay(5, 3, "branches")
    top.press("b")
    top.wait_for(r"25% ±\d +indirect call dispatch", r"75\.0% .* 0\.0% Circle::area\(\) const",
                 r"25\.0% .* 100\.0% Square::area\(\) const")
    top.wait_for("All predicted branches")
    top.press("a")
    top.wait_for("Indirect calls and jumps")
    top.press("b")
    top.wait_for("BOTTLENECK")


def test_no_branch_records_says_why(replay):
    top = replay()
    top.press("b")
    top.wait_for("unavailable", "This recording has no branch records")


def test_level_two_and_history(replay):
    top = replay(5, 9)
    top.press("d", "Down", "Down")
    top.wait_for(r"back end +87\.5% +70\.0% memory +17\.5% core", r"load +90\.0% +▇▆▅▆▆▅▆▇▆$")


def test_uncore_marks_what_is_derived_or_missing(replay):
    top = replay()
    top.press("u")
    top.wait_for(r"socket 0 +n/a +n/a +~14\.0 GB/s +65\.0 W", "~ derived from requests",
                 "unavailable: this CPU has no such counter")


def test_core_types_have_their_own_rows(replay):
    top = replay(6, 3, "hybrid")
    top.wait_for("GHz", r"all P .* waiting", r"all E .* waiting", r"^ +2 P ",
                 r"^ +5 E .* mispredicted branches")
    top.press("d", "End")
    top.wait_for(r"^ +5 E .* n/a", "unavailable: this CPU has no such counter")


def test_estimates_are_labelled_and_never_stacked(replay):
    screen = replay(5, 3, "estimates").wait_for(
        r"~R25 S50 F12 B12 .* ~mispredicted branches", "~ estimates .* B back end")
    assert "▇" not in screen.partition("Functions on")[0]


def test_losses_show_on_every_screen(replay):
    top = replay(5, 3, "trouble")
    for key, mark in ("t", "THREAD"), ("d", "MISPRED"), ("b", "MISSED"), ("u", "DOMAIN"):
        top.press(key)
        top.wait_for(mark, "1,234 lost", "5 throttled", without="none lost")


def test_256_cpus_scroll_under_a_map_of_all(replay):
    top = replay(256, 1)
    screen = top.wait_for(r"^ +192 [▁-▇]{8} ", "^↓")
    assert sum(len(re.findall("[▁-▇]", line)) for line in screen.splitlines()[2:6]) == 256
    top.press("End")
    top.wait_for(r"^. 255 ", "^↑", "Functions on CPU 255", "dispatch", without="^↓")
    top.press("PPage")
    top.wait_for("Functions on CPU 249")


def test_sorting(replay):
    top = replay()
    top.press(">", ">", ">", ">")
    assert first_column(top.wait_for(r"^ +all .*\n +2 .*\n +4 ")) == list("24013")
    top.press("r")
    assert first_column(top.wait_for(r"^ +all .*\n +1 .*\n +0 ")) == list("10423")


def test_search_ignores_case_and_takes_keys_as_text(replay):
    top = replay()
    top.press("f", "/", "W", "A", "L", "q")
    top.wait_for("Search: WALq", "Nothing matches")
    top.press("BSpace", "Enter")
    top.wait_for("walk_list", "Search: WAL ", without="dispatch")
    top.press("Escape")
    top.wait_for("dispatch", "walk_list", without="Search: ")


@pytest.mark.parametrize("name", ["tmux-256color", "xterm-256color"])
def test_mouse(replay, name):
    top = replay(TERM=name)
    top.click(17, 2)
    top.wait_for(r"^ +all .*\n +2 ")
    top.click(30, 4)
    top.wait_for("Functions on CPU 2")
    top.click(30, 4)
    top.wait_for("Threads on CPU 2")
    top.click(top.screen().splitlines()[1].index("Uncore"), 1)
    top.wait_for("DOMAIN")


def test_stepping_through_a_replay(replay):
    top = replay(5, 3)
    top.press("Left")
    top.wait_for("PAUSED 0:00:02", r"^ +1 +90% ", "800 samples")
    top.press("Left", "Left")
    top.wait_for("PAUSED 0:00:01", r"^ +1 100% ", "400 samples")
    top.press("Right")
    top.wait_for("PAUSED 0:00:02")
    top.press("Space")
    top.wait_for("END 0:00:03")


def test_help_fits_and_any_key_closes_it(replay):
    top = replay()
    top.press("?")
    top.wait_for(r"^ q +quit", r"^ w +start or stop", "u Uncore", r"has the reason\.", without="…")
    top.press("q")
    top.wait_for("BOTTLENECK")


def test_resizing(replay):
    top = replay(5, 3, "branches")
    top.resize(160, 50)
    assert "Quit" in top.wait_for("HISTORY").splitlines()[49]
    top.resize(50, 12)
    top.wait_for("mispredicted branches", without="CACHE-MISS")
    top.resize(40, 10)
    top.press(*"tfdbu?xc")
    top.resize(20, 4)
    top.wait_for("too")
    top.press(*"tfdbu", "Down", "Enter", "NPage", ">", "c")
    top.resize(80, 24)
    top.wait_for(CPU_0)


def test_without_colour_or_utf8_letters_make_the_bar(replay):
    top = replay(5, 3, "branches", NO_COLOR="1", LC_ALL="C")
    top.wait_for(r"RRRRSSSSSSSSFFBB .* mispredicted", "S bad speculation")
    for key, mark in ("t", "THREAD"), ("f", "evil"), ("d", "MISPRED"), ("b", r"\+-"), ("c", "IPC"):
        top.press(key)
        assert top.wait_for(mark).isascii()
        assert not re.search(r"\x1b\[[34][0-8]", top.screen(colours=True))


@pytest.mark.parametrize("name", ["xterm", "vt100", "linux"])
def test_lesser_terminals(replay, name):
    replay(TERM=name, LC_ALL="C").wait_for("RRRRSSSSSSSSFFBB .* mispredicted branches")


def test_hostile_names_stay_text(replay):
    top = replay()
    top.press("End")
    top.wait_for(r"^ \?\]2;owned\?$", "BOTTLENECK", r"evil\?\]2;owned\?\?\[2J\?\?漢字%s%n +make_rec")
    top.press("Enter", "Enter")
    top.wait_for(r"Functions of \?\]2;owned\?\?\? \(4004\)", "pmuscope")
    assert "owned" not in top.state("pane_title")
