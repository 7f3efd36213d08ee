# SPDX-License-Identifier: GPL-2.0-only
"""Access to probe.c."""
import json
import subprocess

import pytest

from tree import built


@pytest.fixture(scope="session")
def probe():
    def ask(**question):
        return json.loads(subprocess.run([built("tests/unit/pmu/probe")], check=True, text=True,
                                         input=json.dumps(question), stdout=subprocess.PIPE).stdout)
    return ask
