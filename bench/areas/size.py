from typing import Callable, Iterator

from figures import Figure, at_most
from harness import applications
from workbench import Workbench

STEPS = (80, 240)


def measure(bench: Workbench) -> Iterator[Figure]:
    """raw data for each further sample"""
    def ours(command: list[str], rate_hz: int) -> tuple[int, int]:
        result = bench.sonde.collect(*command, options=["-interval", 1000 / rate_hz])
        return result.raw_bytes(), result.metric("Samples")

    def perf(command: list[str], rate_hz: int) -> tuple[int, int]:
        bench.perf.record(rate_hz, *command, options=["-z"])
        return bench.perf.data.stat().st_size, bench.perf.sample_count()

    def growth(record: Callable[[list[str], int], tuple[int, int]], rate_hz: int) -> float:
        (short_bytes, short_samples), (long_bytes, long_samples) = (
            record(applications.lammps(bench.shell, steps), rate_hz) for steps in STEPS)
        return (long_bytes - short_bytes) / (long_samples - short_samples)

    for rate_hz in (250, 1000):
        yield Figure(f"A further sample of LAMMPS at {rate_hz} Hz", "B", growth(ours, rate_hz),
                     at_most(12), growth(perf, rate_hz), "perf record -z")
