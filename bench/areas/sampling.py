import statistics
from typing import Iterator

from figures import Figure, at_most_peer_times, interleaved
from workbench import Workbench

ROUNDS = 9
SECONDS = 0.5


def measure(bench: Workbench) -> Iterator[Figure]:
    """what a sample with its stack takes from the thread"""
    for rate_hz in (250, 1000):
        yield from at_rate(bench, rate_hz)


def at_rate(bench: Workbench, rate_hz: int) -> Iterator[Figure]:
    """The program prints the share of its time that interruptions took. What a profiler adds to
    that share, divided by the rate it delivered, is the cost of a sample, kernel included."""
    command = [str(bench.programs.build("gaps.c")), str(SECONDS)]
    our_rates: list[float] = []
    perf_rates: list[float] = []
    handler_s: list[float] = []

    def alone() -> float:
        return float(bench.shell.run(*command).stdout.split()[0])

    def ours() -> float:
        result = bench.sonde.collect(*command, options=["-interval", 1000 / rate_hz], check=False)
        share, cpu_s = map(float, result.outcome.stdout.split())
        our_rates.append(result.metric("Samples") / cpu_s)
        handler_s.append(result.metric("Sampling Cost"))
        return share

    def perf() -> float:
        share, cpu_s = map(float, bench.perf.record(rate_hz, *command).stdout.split())
        perf_rates.append(bench.perf.sample_count() / cpu_s)
        return share

    base, with_ours, with_perf = interleaved(ROUNDS, alone, ours, perf)
    yield Figure(f"Cost of a sample at {rate_hz} Hz", "us",
                 1e6 * (with_ours - base) / statistics.median(our_rates), at_most_peer_times(1),
                 1e6 * (with_perf - base) / statistics.median(perf_rates),
                 "perf --call-graph dwarf")
    yield Figure("  of which in our handler", "us", 1e6 * statistics.median(handler_s))
