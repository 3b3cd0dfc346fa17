import shutil
from dataclasses import replace
from typing import Iterator

from figures import Figure, at_most, interleaved
from harness.generated import Shape, generate
from harness.mpi import MPICH
from harness.process import Outcome
from workbench import Workbench

JOB = Shape(ranks=10_000)
TRACE = Shape(ranks=10_000, threads=1, events=10_000)
MEMORY_MB = 2000
TENTH_PERCENT = 13  # the most that passes for "about a tenth"
TIMEOUT_S = 1800


def measure(bench: Workbench) -> Iterator[Figure]:
    """finalizing and reporting generated results of 10,000 ranks"""
    yield from samples(bench)
    yield from trace(bench)


def finalize(bench: Workbench, *launcher: str) -> Outcome:
    """From the raw data alone."""
    (bench.shell.directory / "run/result.db").unlink(missing_ok=True)
    shutil.rmtree(bench.shell.directory / "run/symbols", ignore_errors=True)
    return bench.shell.run(*launcher, bench.sonde.path, "finalize", "-r", "run", timeout=TIMEOUT_S)


def replace_result(bench: Workbench, shape: Shape) -> tuple[int, int]:
    shutil.rmtree(bench.shell.directory / "run", ignore_errors=True)
    return generate(bench.test_programs, bench.shell, "run", shape)


def tenth(bench: Workbench, shape: Shape, whole: Outcome) -> Figure:
    replace_result(bench, replace(shape, ranks=shape.ranks // 10))
    (tenth_s,) = interleaved(3, lambda: finalize(bench).wall_s)
    return Figure("  a tenth of the ranks, of that time", "%", 100 * tenth_s / whole.wall_s,
                  at_most(TENTH_PERCENT))


def samples(bench: Workbench) -> Iterator[Figure]:
    replace_result(bench, JOB)
    serial = finalize(bench)
    result = bench.sonde.open("run", check=False)
    assert result.metric("Samples") == JOB.sample_count
    yield Figure("Finalizing 10,000 ranks x 8 threads, generated", "s", serial.wall_s, at_most(60))
    yield Figure("  peak memory", "MB", serial.peak_bytes / 1e6, at_most(MEMORY_MB))
    yield Figure("  raw data", "MB", result.raw_bytes() / 1e6)
    yield Figure("  database", "MB", (result.path / "result.db").stat().st_size / 1e6)
    for name in ("summary", "hotspots"):
        (wall_s,) = interleaved(5, lambda: bench.sonde.run("report", name, "-r", "run").wall_s)
        yield Figure(f"  then report {name}", "ms", 1e3 * wall_s, at_most(1000))

    expected = result.text("hotspots", "-group-by", "rank,module")
    shared = finalize(bench, *MPICH.launch(bench.shell, 2))
    assert (result.path / "result.db").exists()
    assert result.text("hotspots", "-group-by", "rank,module") == expected
    yield Figure("  shared by 2 ranks", "s", shared.wall_s, None, serial.wall_s, "serial")
    yield tenth(bench, JOB, serial)


def trace(bench: Workbench) -> Iterator[Figure]:
    event_count, message_count = replace_result(bench, TRACE)
    assert event_count >= 100_000_000
    whole = finalize(bench)
    assert bench.sonde.open("run", check=False).metric("Matched Messages") == message_count
    yield Figure("Finalizing 100 million events, generated", "s", whole.wall_s)
    yield Figure("  peak memory", "MB", whole.peak_bytes / 1e6, at_most(MEMORY_MB))
    yield tenth(bench, TRACE, whole)
