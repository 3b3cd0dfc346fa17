"""The CPUs that tests may bind to."""

from __future__ import annotations

import os

CPUS = sorted(os.sched_getaffinity(0))
FIRST, LAST = CPUS[0], CPUS[-1]


def cpus_of(text: str) -> list[int]:
    """The members of a list such as 0-3,8."""
    ranges = [part.split("-") for part in text.split(",")]
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


def on(*cpus: int) -> list[str]:
    """Words that bind the command after them."""
    return ["taskset", "-c", ",".join(map(str, cpus))]


def busy_loop(*cpus: int) -> list[str]:
    """A command that keeps one of the CPUs busy until it is killed."""
    return [*on(*cpus), "sh", "-c", "while :; do :; done"]
