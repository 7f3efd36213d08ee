# SPDX-License-Identifier: GPL-2.0-only
"""Debian's node_exporter and Prometheus on loopback, scraping a folder of metrics."""
import contextlib
import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, Callable, Iterator

from consumers import consumer

PATIENCE = 300
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


@contextlib.contextmanager
def serving(program: str, *options: str) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    address = free_address()
    with subprocess.Popen([consumer(program), f"--web.listen-address={address}", "--log.level=warn",
                           *options]) as process:
        try:
            yield address, process
        finally:
            process.kill()


@contextlib.contextmanager
def prometheus(metrics: Path, folder: Path) -> Iterator[Callable[[str], Any]]:
    """Gives a function that waits for a query to have an answer: pairs of labels and a number."""
    def ask(query: str) -> Any:
        deadline = time.monotonic() + PATIENCE
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        while time.monotonic() < deadline and server.poll() is exporter.poll() is None:
            try:
                if found := json.load(DIRECT.open(url, timeout=PATIENCE))["data"]["result"]:
                    return [(series["metric"], float(series["value"][1])) for series in found]
            except OSError as error:
                # Anything else is a server that is still starting.
                assert getattr(error, "code", 503) == 503, f"{error}: {query}"
            time.sleep(0.1)
        raise AssertionError(f"no answer to {query}")

    with serving("prometheus-node-exporter", "--collector.disable-defaults", "--collector.textfile",
                 f"--collector.textfile.directory={metrics}") as (target, exporter):
        (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "node", "scrape_interval": "1s",
            "static_configs": [{"targets": [target]}]}]}))
        with serving("prometheus", f"--config.file={folder}/prometheus.yml",
                     f"--storage.tsdb.path={folder}/data",
                     "--scrape.discovery-reload-interval=100ms") as (address, server):
            yield ask
