"""What a result must show, given the clocks that the test program told (see work.h)."""

from __future__ import annotations

import re

from harness.process import Outcome
from harness.result import Result

# A phase gains or loses a sample at each end, and one more where the kernel signals it late. A
# sample is at most 10 ms, the tick of a 100 Hz kernel.
PHASE_SLACK_S = 0.03


def assert_times(result: Result, *functions: str, outcome: Outcome | None = None) -> None:
    """Each function, with its callees, took what the program's own clock says."""
    clocks = (outcome or result.outcome).clocks
    times = result.inclusive()
    for function in functions:
        assert abs(times.get(function, 0) - clocks[function]) <= (
            PHASE_SLACK_S + 0.05 * clocks[function]
        ), f"{function} took {clocks[function]} s, but the result has {times}\n{result.notes}"


def assert_total(result: Result, tolerance: float = 0.05) -> None:
    """CPU Time is the kernel's account of the program, taken just before it ends."""
    kernel_s = result.outcome.clocks["process"]
    cpu_s = result.metric("CPU Time")
    assert abs(cpu_s - kernel_s) <= tolerance * kernel_s, (
        f"the kernel counted {kernel_s} s, the result {cpu_s} s\n{result.notes}")


def assert_times_or_told(result: Result, function: str, reason: str) -> None:
    """The time is right, or else the user was told why not, in words that match `reason`."""
    if not re.search(reason, result.outcome.stderr + result.notes, re.IGNORECASE):
        assert_times(result, function)
