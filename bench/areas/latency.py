import time
from typing import Iterator

from figures import Figure, at_most, at_most_peer_times, interleaved
from harness import applications
from workbench import PERF_EVENT, Workbench

RATE_HZ = 1000
# Runs a command and prints when it ended. It runs as an orphan, so that its memory does not count
# in the peak of those who wait for this shell.
STAMP_EXIT = ["sh", "-c", '( ("$@" >/dev/null && date +%s.%N) & ) | cat', "sh"]


def measure(bench: Workbench) -> Iterator[Figure]:
    """the wait for a summary"""
    yield from empty_program(bench)
    yield from lammps(bench)


def empty_program(bench: Workbench) -> Iterator[Figure]:
    ours_s, perf_s = interleaved(
        21, lambda: bench.sonde.collect("/bin/true").outcome.wall_s,
        lambda: bench.perf.run("record", "-e", PERF_EVENT, "/bin/true").wall_s)
    yield Figure("/bin/true, through to the summary", "ms", 1e3 * ours_s, at_most_peer_times(0.1),
                 1e3 * perf_s, "perf record")


def lammps(bench: Workbench) -> Iterator[Figure]:
    command = applications.lammps(bench.shell)
    bench.perf.record(RATE_HZ, *command)
    our_peaks: list[int] = []
    perf_peaks: list[int] = []

    def ours() -> float:
        outcome = bench.sonde.collect(*STAMP_EXIT, *command, options=["-interval", 1000 / RATE_HZ],
                                      check=False).outcome
        waited_s = time.time() - float(outcome.stdout)
        assert "PairLJCut::compute" in outcome.stderr, outcome
        our_peaks.append(outcome.peak_bytes)
        return waited_s

    def perf() -> float:
        outcome = bench.perf.run("report", "--stdio", "--inline")
        perf_peaks.append(outcome.peak_bytes)
        return outcome.wall_s

    ours_s, perf_s = interleaved(3, ours, perf)
    yield Figure(f"LAMMPS's exit to its summary, at {RATE_HZ} Hz", "ms", 1e3 * ours_s,
                 at_most_peer_times(0.1), 1e3 * perf_s, "perf report --inline")
    yield Figure("  peak memory", "MB", max(our_peaks) / 1e6, at_most(100), max(perf_peaks) / 1e6,
                 "perf report --inline")
