"""The ways in which profilers harm programs or lose their data, under every type of analysis.

A test here passes when the program behaves as it does alone, and the result is right or says what
is missing.
"""

import pytest

ANALYSES = ["hotspots", "threading", "hpc-performance"]


@pytest.fixture(params=ANALYSES)
def analysis(request):
    return request.param


@pytest.fixture(params=[[], ["-interval", "1"]], ids=["tick", "1ms"])
def sampler(request):
    """Options that choose each source of samples: the CPU timer, and perf_event beside it."""
    return request.param


@pytest.fixture
def spin(programs):
    return programs.build("spin.c")


@pytest.fixture
def refuse(programs):
    return programs.build("hazards/refuse.c")


@pytest.fixture
def plugin(programs):
    return programs.library("hazards/plugin.c")


@pytest.fixture
def loader(programs):
    return programs.build("hazards/loader.c")
