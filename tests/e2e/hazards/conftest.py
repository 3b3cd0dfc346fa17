"""The ways in which profilers harm programs or lose their data, under every type of analysis.

A test here passes when the program behaves as it does alone, and the result is right or says what
is missing.
"""

import pytest

# `threading` loads every probe that `hpc-performance` does, so CI can do without the second.
ANALYSES = ["hotspots", "threading", pytest.param("hpc-performance", marks=pytest.mark.extended)]

# These test the collector, or programs that no probe enters, so one type serves for all.
BEYOND_PROBES = {"test_file_systems", "test_unreachable", "test_volume"}


def pytest_generate_tests(metafunc):
    module = metafunc.module
    analyses = ANALYSES[:1] if module.__name__ in BEYOND_PROBES else ANALYSES
    if "analysis" in metafunc.fixturenames:
        metafunc.parametrize("analysis", getattr(module, "ANALYSES", analyses))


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
