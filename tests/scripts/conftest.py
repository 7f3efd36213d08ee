# SPDX-License-Identifier: GPL-2.0-only
"""The project's scripts run among stand-ins, so that they install and load nothing."""
import pytest

from standins import StandIns


@pytest.fixture
def system(tmp_path):
    return StandIns(tmp_path)
