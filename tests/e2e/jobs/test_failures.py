"""Jobs that abort, hang or are cancelled, and collectors that die."""

import os
import signal

import pytest

from harness.expect import assert_times
from harness.jobs import digest_count, work_by
from harness.process import find_process, wait_until

WORK_S = 0.1


def await_ranks(job, count):
    """The ranks' pids, once they have done their work."""
    return [int(job.await_line(f"rank {rank} of").split()[-1]) for rank in range(count)]


@pytest.mark.parametrize("how", ["abort", "crash", "leave"])
def test_one_ranks_failure_loses_no_other_ranks_samples(sonde, mpi, app, inside, how):
    result = mpi.collect(sonde, 2, app, WORK_S, how, inside=inside, status=None)
    assert result.outcome.status != 0
    assert set(work_by(result)) == {0, 1}
    assert_times(result, "work")
    assert "not ended" not in result.notes
    assert digest_count(result.outcome.stderr) in ((0, 1) if inside else (1,))
    if how == "leave":
        assert "Rank 1 was the first to fail" in result.notes
        assert result.metric("Exit Status") == 7


def test_a_job_whose_ranks_all_fail_has_its_summary_and_status(sonde, mpi, app, inside):
    result = mpi.collect(sonde, 2, app, WORK_S, "fail", inside=inside, status=3)
    assert digest_count(result.outcome.stderr) == 1


def test_a_hung_job_reports_while_it_runs_and_after_it_is_cancelled(sonde, mpi, app, inside):
    job = mpi.start(sonde, "run", 2, app, WORK_S, "hang", inside=inside)
    await_ranks(job, 2)
    wait_until(lambda: len(work_by(sonde.open("run", check=False))) == 2, "both ranks' samples")
    assert "Ranks 0-1 have not ended" in sonde.open("run", check=False).notes
    os.kill(job.pid, signal.SIGTERM)
    outcome = job.wait()
    result = sonde.open("run")
    assert_times(result, "work", outcome=outcome)
    assert "not ended" not in result.notes


def test_a_signal_to_the_launcher_reaches_each_rank_once(sonde, shell, mpi, inside):
    script = "trap 'echo got' USR1; echo ready; until [ -e go ]; do sleep 0.05; done"
    job = mpi.start(sonde, "run", 2, "sh", "-c", f"trap '' USR1; ({script})", inside=inside)
    wait_until(lambda: job.stdout.count("ready") == 2, "the ranks")
    os.kill(job.pid, signal.SIGUSR1)
    wait_until(lambda: job.stdout.count("got") >= 2, "the signal")
    shell.write("go", "")
    assert job.wait().stdout.count("got") == 2


def start_rank(sonde, rank, *command, env=None):
    """One of two ranks, with the variables of Cray's launcher and no launcher."""
    place = {"PALS_RANKID": str(rank), "PMI_SIZE": "2", "PALS_APID": "job-a", **(env or {})}
    return sonde.shell.start(sonde.path, "collect", "hotspots", *command, env=place)


def test_a_rank_whose_collector_is_killed_runs_on_and_is_named(sonde, shell):
    first = start_rank(sonde, 0, "sleep", 0.1)
    second = start_rank(sonde, 1, "sh", "-c", "echo pid $$; until [ -e go ]; do sleep 0.05; done")
    second.await_line("pid")

    def collectors():
        return [each.pid for each in second.processes()
                if each.name == "sonde" and each.parent == second.pid]

    wait_until(collectors, "the collector")
    os.kill(collector := collectors()[0], signal.SIGKILL)
    wait_until(lambda: not find_process(collector), "its end")
    shell.write("go", "")
    assert (first.wait().status, second.wait().status) == (0, 0)
    assert "Rank 1 has not ended" in sonde.open("r000hs").notes


def test_a_restarted_job_does_not_join_its_earlier_result(sonde):
    for rank in 0, 1:
        start_rank(sonde, rank, "true", env={"SLURM_RESTART_COUNT": str(rank)}).wait()
    assert "Rank 1 of 2 is missing" in sonde.open("r000hs").notes
    assert "Rank 0 of 2 is missing" in sonde.open("r001hs").notes


@pytest.mark.parametrize("finalizer", ["finished", "died"])
def test_a_latecomer_finalizes_only_if_the_finalizer_died(sonde, shell, finalizer):
    assert digest_count(start_rank(sonde, 0, "true").wait().stderr) == 1
    if finalizer == "died":
        (shell.directory / "r000hs/job/finalized").rmdir()
    late = start_rank(sonde, 1, "true").wait()
    assert digest_count(late.stderr) == (finalizer == "died")
    assert sonde.open("r000hs").metric("Rank Count") == 2
