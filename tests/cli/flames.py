# SPDX-License-Identifier: GPL-2.0-only
"""Reads a flame graph back from its SVG, and through a browser."""
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pytest

# The browser may look no host up, so that neither it nor the page reaches the network.
BROWSER = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
           "--disable-background-networking", "--disable-component-update",
           "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1200,800", "--dump-dom"]
HELPERS = """
    const seen = [], all = [...document.getElementById("frames").children];
    const nameOf = element => element.firstChild.textContent.split("\\n")[0];
    const frame = name => all.find(element => nameOf(element) === name);
    const pixels = element => element.children[1].getBoundingClientRect().width;
    const byName = (some, get) => Object.fromEntries(some.map(one => [nameOf(one), get(one)]));
    function enter(selector, value, event) {
        document.querySelector(selector).value = value;
        document.querySelector(selector).dispatchEvent(new Event(event));
    }
    const look = () => seen.push({
        widths: byName(all.filter(pixels), one => Math.round(100 * pixels(one) / pixels(all[0]))),
        fills: byName(all, one => one.children[1].getAttribute("fill")),
        legend: document.querySelector(".legend.shown").textContent,
        status: document.getElementById("status").textContent});
"""


class Frame(NamedTuple):
    left: float  # in percent, like the width
    width: float
    fill: str
    notes: list[str]  # the lines of its tooltip, after the name


def frames_of(svg: str) -> dict[str, Frame]:
    """By their stacks, folded."""
    frames, above = {}, dict[int, str]()
    for element in ElementTree.fromstring(svg).findall("*[@id='frames']/*")[1:]:
        name, *notes = (element[0].text or "").split("\n")
        y = int(element.attrib["y"])
        above = {top: caller for top, caller in above.items() if top < y} | {y: name}
        frames[";".join(above.values())] = Frame(
            float(element.attrib["x"][:-1]), float(element.attrib["width"][:-1]),
            element[1].attrib["fill"], notes)
    return frames


def legends_of(svg: str) -> dict[str | None, list[str]]:
    """The colours of each way to colour it."""
    return {legend[0].text: [swatch.attrib["fill"] for swatch in legend[1:]]
            for legend in ElementTree.fromstring(svg) if "legend" in legend.get("class", "")}


def browse(svg: str, folder: Path, actions: str) -> Any:
    """Runs JavaScript on the graph in Chromium, and gives what each look() in it saw."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    script = f"""onload = () => {{ {HELPERS} {actions}
        document.documentElement.setAttribute("seen", JSON.stringify(seen)); }};"""
    page = folder / "browsed.svg"
    page.write_text(f"{svg.rpartition('</svg>')[0]}<script><![CDATA[{script}]]></script></svg>")
    result = subprocess.run(["chromium", *BROWSER, *["--no-sandbox"] * (os.geteuid() == 0),
                             f"--user-data-dir={folder}/browser", page.as_uri()],
                            check=True, capture_output=True, text=True, timeout=600)
    return json.loads(ElementTree.fromstring(result.stdout).attrib["seen"])
