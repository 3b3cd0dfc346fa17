"""Pausing from within a program, and `sonde command` from outside it."""

import pytest

from harness.mpi import OPENMPI
from harness.process import wait_until


@pytest.fixture
def pauses(programs):
    return programs.build("pauses.c")


def command(sonde, word, **how):
    return sonde.run("command", word, "-r", "run", **how)


@pytest.mark.parametrize("options", [[], ["-start-paused"]], ids=["running", "paused"])
def test_a_program_that_pauses_often_is_measured_only_in_between(sonde, pauses, options):
    result = sonde.collect(pauses, 10, 0.04, options=options)
    clocks = result.outcome.clocks
    assert "hidden" not in result.functions()
    assert result.metric("CPU Time") == pytest.approx(clocks["shown"], rel=0.2)
    assert clocks["paused"] - 0.001 <= result.metric("Paused Time") <= (
        result.metric("Elapsed Time") - clocks["shown"] + 0.001)


def test_commands_resume_mark_and_pause_a_collection(sonde, pauses):
    job = sonde.start("run", pauses, options=["-start-paused"])
    job.await_line("first")
    assert command(sonde, "status").stdout == "run: paused\n"
    assert command(sonde, "resume").stdout == "run: running\n"
    sonde.shell.write("first", "")
    job.await_line("second")
    command(sonde, "mark")
    assert command(sonde, "pause").stdout == "run: paused\n"
    sonde.shell.write("second", "")
    sonde.shell.write("third", "")
    assert job.wait().status == 0
    result = sonde.open("run")
    assert {"first", "second", "third"} & set(result.functions()) == {"second"}
    assert "Marked at" in result.notes
    assert not (sonde.shell.directory / "run/steering").exists()
    assert "has ended" in command(sonde, "resume", status=1).stderr


def test_stop_ends_the_collection_and_the_program_runs_on(sonde, pauses):
    job = sonde.start("run", pauses)
    job.await_line("first")
    assert command(sonde, "stop").stdout == "run: stopped\n"
    for name in "first", "second", "third":
        sonde.shell.write(name, "")
    assert "third is over" in job.wait().stdout
    assert {"first", "second", "third"} & set(sonde.open("run").functions()) == {"first"}


def test_every_rank_of_a_job_obeys(sonde, pauses):
    job = OPENMPI.start(sonde, "run", 3, pauses)
    wait_until(lambda: job.stdout.count("first") == 3, "all ranks")
    assert command(sonde, "pause").stdout == "run: 3 ranks paused\n"
    sonde.shell.write("first", "")
    wait_until(lambda: job.stdout.count("second") == 3, "all ranks")
    assert command(sonde, "resume").stdout == "run: 3 ranks running\n"
    sonde.shell.write("second", "")
    sonde.shell.write("third", "")
    assert job.wait().status == 0
    assert {"first", "second", "third"} & set(sonde.open("run").functions()) == {"first", "third"}


def test_a_wrong_command_gets_the_nearest_one(sonde):
    assert "Did you mean pause?" in command(sonde, "puase", status=2).stderr


@pytest.mark.extended
def test_a_killed_collector_is_named_as_silent(sonde, pauses):
    job = sonde.start("run", pauses)
    job.await_line("first")
    job.kill()
    assert "did not answer" in command(sonde, "pause", status=1).stderr
