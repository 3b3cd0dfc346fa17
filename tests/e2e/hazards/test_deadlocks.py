"""A sample may interrupt anything, so it must wait for nothing."""

import pytest

from harness.expect import assert_times, assert_total


@pytest.mark.parametrize("scenario", ["exceptions", "loading", "listing_modules", "backtraces",
                                      "allocation", "thread_local_data"])
def test_threads_are_sampled_inside_the_c_library_locks(sonde, programs, plugin, scenario):
    result = sonde.collect(programs.build("hazards/locks.cpp"), scenario, plugin,
                           options=["-interval", 0.1])
    assert result.outcome.stdout == "done\n"
    assert_total(result)
    inside_s = sum(seconds for stack, seconds in result.stacks()
                   if any(frame.endswith("::repeat") for frame in stack))
    assert inside_s == pytest.approx(result.outcome.clocks["repeat"], rel=0.15)


def test_the_program_advances_when_a_walk_takes_longer_than_the_interval(sonde, programs):
    result = sonde.collect_unharmed(programs.build("hazards/stacks.c"), "deep", 2000,
                                    options=["-interval", 0.01])
    assert_times(result, "count_at")
