"""Profiling needs no privilege, and fits the limits that sites set."""

import errno
import re

import pytest

from harness.expect import assert_times, assert_times_or_told
from harness.namespaces import isolated


def test_the_tests_run_without_privileges(sonde):
    status = sonde.collect("cat", "/proc/self/status").outcome.stdout
    assert re.search(r"(?m)^Uid:\s+[1-9]", status)
    assert re.search(r"(?m)^CapEff:\s+0+$", status)


def test_each_refusal_of_perf_events_falls_back_to_the_tick_with_its_own_advice(
        sonde, refuse, spin):
    advice = {errno.EACCES: "perf_event_paranoid", errno.EPERM: "seccomp|container",
              errno.ENOENT: "kernel"}
    notes = set()
    for number, words in advice.items():
        result = sonde.collect(spin, 0.12, options=["-interval", 0.5],
                               wrapper=[refuse, "perf_event_open", number])
        assert_times(result, "spin")
        assert re.search(words, result.notes)
        assert re.search(words, result.outcome.stderr)
        notes.add(result.notes)
    assert len(notes) == len(advice)


def test_the_default_interval_needs_no_perf_events(sonde, refuse, spin):
    result = sonde.collect(spin, 0.12, wrapper=[refuse, "perf_event_open", errno.EPERM])
    assert_times(result, "spin")
    assert "perf_event" not in result.notes


def test_threads_may_outnumber_descriptors(sonde, programs, sampler):
    result = sonde.collect_unharmed(programs.build("hazards/threads.c"), "alive_at_once", 300,
                                    options=sampler, wrapper=["prlimit", "--nofile=64"])
    assert result.metric("Total Thread Count") == 301
    assert_times(result, "work")


@pytest.mark.parametrize("limit_bytes", [16 << 10, 1 << 20])
def test_a_small_file_size_limit_kills_nothing(sonde, spin, limit_bytes):
    result = sonde.collect_unharmed(spin, 0.12, wrapper=["prlimit", f"--fsize={limit_bytes}"])
    assert_times_or_told(result, "spin", "ulimit -f")


def test_no_memory_may_be_locked(sonde, programs, sampler):
    result = sonde.collect_unharmed(programs.build("hazards/threads.c"), "alive_at_once", 300,
                                    options=sampler, wrapper=["prlimit", "--memlock=0"])
    assert_times(result, "work")


@pytest.mark.parametrize("mount", ["mount -t tmpfs -o size=4k none /dev/shm",
                                   "mount -t tmpfs none /dev"], ids=["small", "missing"])
def test_dev_shm_is_not_needed(sonde, spin, mount):
    result = sonde.collect_unharmed(spin, 0.12, wrapper=isolated(mount), privileged=True)
    assert_times(result, "spin")


@pytest.mark.parametrize("home", [None, "/nonexistent"])
def test_a_home_folder_is_not_needed(sonde, shell, spin, home):
    shell.env["HOME"] = home
    assert_times(sonde.collect_unharmed(spin, 0.12), "spin")
