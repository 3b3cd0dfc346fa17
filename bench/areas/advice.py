import os
import statistics
from typing import Iterator

from faults import Case, all_cases
from figures import Figure, Target
from workbench import Workbench

ROUNDS = 3
SCALE = 4
WITHIN_A_QUARTER = Target(
    "peer +- 25%",
    lambda figure: figure.peer is not None and abs(figure.ours - figure.peer) <= figure.peer / 4)


def gains_s(bench: Workbench, case: Case) -> tuple[float, float]:
    """The estimated gain, and the real one: what the mend saves in runs without sonde."""
    advice = case.collect(bench.sonde, bench.test_programs, False, SCALE).report("advice")
    faulty_s, mended_s = (case.alone_s(bench.shell, bench.test_programs, mended, SCALE)
                          for mended in (False, True))
    return advice.by("Rule", "Estimated Gain").get(case.rule, 0), faulty_s - mended_s


def measure(bench: Workbench) -> Iterator[Figure]:
    """each rule's estimated gain beside the real one; SONDE_RULE chooses rules by a prefix"""
    for case in all_cases():
        if case.name.startswith(os.environ.get("SONDE_RULE", "")):
            rounds = [gains_s(bench, case) for _ in range(ROUNDS)]
            estimated_s, real_s = (statistics.median(column) for column in zip(*rounds))
            yield Figure(f"Gain of {case.name}", "ms", 1000 * estimated_s, WITHIN_A_QUARTER,
                         1000 * real_s, "the mended run")
