"""Finalizing what a large job leaves: alone, shared among ranks, and deferred."""

import re
import shlex
import shutil
from dataclasses import replace

import pytest

from harness.generated import INTERVAL_S, Shape, generate
from harness.mpi import MPICH
from harness.process import require, wait_until

SMALL = Shape(ranks=48, ranks_per_node=8, threads=4, samples=200, paths=300)
SLOW = Shape(ranks=256)  # takes about a second
REPORTS = [("summary",), ("hotspots",), ("top-down",), ("hotspots", "-group-by", "rank,thread"),
           ("hotspots", "-time-filter", "0.5:1.2", "-filter", "rank=17")]


def reports(sonde, name):
    """Of the database that is there: a report that derived it again would prove nothing."""
    result = sonde.open(name, check=False)
    made = (result.path / "result.db").stat()
    texts = [result.text(*report, "-format", "csv") for report in REPORTS]
    assert (result.path / "result.db").stat().st_ino == made.st_ino
    return texts


def prepare(sonde, programs, shape=SMALL):
    """Leaves the result `run` to be finalized, and returns the reports of a serial finalizing."""
    generate(programs, sonde.shell, "run", shape)
    sonde.run("finalize", "-r", "run")
    expected = reports(sonde, "run")
    (sonde.shell.directory / "run/result.db").unlink()
    shutil.rmtree(sonde.shell.directory / "run/symbols")
    return expected


def as_rank(rank, job="1"):
    return {"PMI_RANK": str(rank), "PMI_SIZE": "3", "PMI_JOBID": job}


def test_ranks_with_their_own_stacks_and_addresses_share_one_table(sonde, shell, programs):
    generate(programs, shell, "run", SMALL)
    result = sonde.open("run")
    assert result.metric("Samples") == SMALL.sample_count and result.metric("Node Count") == 6
    rank_s = SMALL.threads * SMALL.samples * INTERVAL_S
    assert result.report("hotspots", "-group-by", "rank").by("Rank") == {
        rank: pytest.approx(rank_s) for rank in range(SMALL.ranks)}
    assert 0.9 * SMALL.paths < len(result.stacks("-inline-mode", "off")) <= SMALL.paths
    assert result.functions("-filter", "rank=1") != result.functions("-filter", "rank=2")


def test_shared_finalizing_gives_the_reports_of_serial(sonde, shell, programs, mpi):
    expected = prepare(sonde, programs)
    outcome = shell.run(*mpi.launch(shell, 3), sonde.path, "finalize", "-r", "run")
    assert outcome.stderr.count("finalized run") == 1
    assert reports(sonde, "run") == expected
    assert [path.suffix for path in (shell.directory / "run/sharing").iterdir()] == [".done"]


def test_a_trace_is_finalized_once_under_a_launcher_with_all_messages_matched(sonde, programs):
    _, message_count = generate(programs, sonde.shell, "run", replace(SMALL, events=500))
    outcome = sonde.shell.run(*MPICH.launch(sonde.shell, 3), sonde.path, "finalize", "-r", "run")
    assert outcome.stderr.count("finalized run") == 1
    shared = reports(sonde, "run")
    assert sonde.open("run", check=False).metric("Matched Messages") == message_count
    sonde.run("finalize", "-r", "run")
    assert reports(sonde, "run") == shared


def test_no_rank_waits_for_one_that_never_comes_and_a_late_one_has_no_work(sonde, programs):
    expected = prepare(sonde, programs)
    assert "finalized run" in sonde.run("finalize", "-r", "run", env=as_rank(2)).stderr
    assert sonde.run("finalize", "-r", "run", env=as_rank(0)).stderr == ""
    assert reports(sonde, "run") == expected
    sonde.run("finalize", "-r", "run")
    assert not (sonde.shell.directory / "run/sharing").exists()


def kill_a_rank_in_mid_work(sonde, shell):
    """Returns the first part, which it has left."""
    victim = shell.start(sonde.path, "finalize", "-r", "run", env=as_rank(0))
    wait_until(lambda: list(shell.directory.glob("run/sharing/*/claim-1")), "the second claim")
    victim.kill()
    (part,) = shell.directory.glob("run/sharing/*/part-0-*")
    return part


def test_a_rank_finishes_the_work_of_one_that_was_killed(sonde, shell, programs):
    expected = prepare(sonde, programs, SLOW)
    kill_a_rank_in_mid_work(sonde, shell)
    assert "finalized run" in sonde.run("finalize", "-r", "run", env=as_rank(1)).stderr
    assert reports(sonde, "run") == expected


@pytest.mark.extended
@pytest.mark.parametrize("left", ["merger-0", "damaged part"])
def test_what_a_dead_rank_left_does_not_stop_the_others(sonde, shell, programs, left):
    expected = prepare(sonde, programs, SLOW)
    part = kill_a_rank_in_mid_work(sonde, shell)
    if left == "damaged part":
        part.write_bytes(part.read_bytes()[:-100])
    else:
        shell.write(str(part.parent / left), "")
    assert "finalized run" in sonde.run("finalize", "-r", "run", env=as_rank(1)).stderr
    assert reports(sonde, "run") == expected


def finalize_with_a_halt(shell, halt_s, *command):
    """Stops `sonde finalize` in mid-work, so that it takes long on any machine."""
    job = shell.start(*command, env={**as_rank(0, job=str(hash(command))), "TERM": "xterm"})
    wait_until(lambda: list(shell.directory.glob("run/sharing/*/claim-0")), "the first claim")
    (pid,) = (process.pid for process in job.processes() if process.name == "sonde-analyze")
    shell.run("sh", "-c", f"kill -STOP {pid}; sleep {halt_s}; kill -CONT {pid}")
    outcome = job.wait()
    return outcome.stdout + outcome.stderr


@pytest.mark.extended
def test_progress_is_a_line_now_and_then_and_none_when_quiet(sonde, shell, programs):
    generate(programs, shell, "run", SLOW)
    said = finalize_with_a_halt(shell, 5.1, sonde.path, "finalize", "-r", "run")
    assert re.search(r"^sonde: finalizing for \d+s: reading ranks, \d+%$", said, re.MULTILINE)
    assert said.count("finalizing for") < 5 and "\033" not in said
    assert finalize_with_a_halt(shell, 5.1, sonde.path, "finalize", "-quiet", "-r", "run") == ""


@pytest.mark.extended
def test_progress_on_a_terminal_is_a_bar_that_is_cleared(sonde, shell, programs):
    generate(programs, shell, "run", Shape(ranks=2000))
    command = shlex.join([str(sonde.path), "finalize", "-r", "run"])
    said = shell.run(require("script", "bsdutils"), "-qec", command, "/dev/null",
                     env={"TERM": "xterm", "SHELL": "/bin/sh"}).stdout
    assert re.search(r"sonde: finalizing \[#+ *\] +\d+% reading ranks", said)
    assert "finalizing" not in said.rsplit("\033[K", 1)[1]


# The second node is only a large raw file, since its size is all that decides.
WITH_A_BIG_NODE = ["truncate", "-s", "101M", "run/raw/other.raw"]


def test_a_big_job_defers_finalizing_and_says_how_to_go_on(sonde, shell):
    said = sonde.run("collect", "hotspots", "-r", "run", *WITH_A_BIG_NODE).stderr
    assert "2 nodes, so it is deferred" in said
    assert not (shell.directory / "run/result.db").exists()
    sonde.run(*re.search(r"`sonde (.*?)`", said)[1].split())
    assert (shell.directory / "run/result.db").exists()


def test_a_big_job_finalizes_if_told_to(sonde, shell):
    sonde.run("collect", "hotspots", "-r", "run", "-finalization-mode", "full", *WITH_A_BIG_NODE)
    assert (shell.directory / "run/result.db").exists()
