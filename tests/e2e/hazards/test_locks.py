"""Locks and waits give the program what they give it alone."""

import pytest

from harness.expect import assert_times

ANALYSES = ["threading"]  # the one that wraps these calls


@pytest.mark.parametrize("scenario", ["mutex_types", "robust", "deadlines", "cancellation",
                                      "handlers", "forking"])
def test_statuses_and_errno_are_the_c_librarys(sonde, programs, scenario):
    result = sonde.collect_unharmed(programs.build("hazards/sync.c"), scenario)
    assert "errno" in result.outcome.stdout
    assert_times(result, "work")


def test_a_cancelled_wait_is_counted(sonde, programs):
    result = sonde.collect(programs.build("hazards/sync.c"), "cancellation")
    rows = result.report("waits", "-filter", "function=wait_for_condition").rows
    assert [(row["Caused By"], row["Wait Count"]) for row in rows] == [("[Interrupted]", 1)]


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_threads_that_wait_for_each_other_run_under_a_sanitizer(sonde, programs, sanitizer):
    program = programs.build("hazards/sync.c", flags=f"-O2 -g -fsanitize={sanitizer}")
    result = sonde.collect_unharmed(program, "turns", wrapper=["setarch", "-R"])
    assert "Sanitizer" not in result.outcome.stderr
    assert result.report("waits").by("Sync Object", "Wait Count")["condition"] > 0


def test_thread_sanitizer_still_finds_locks_taken_in_opposite_orders(sonde, programs):
    program = programs.build("hazards/sync.c", flags="-O2 -g -fsanitize=thread")
    result = sonde.collect(program, "opposite_orders", wrapper=["setarch", "-R"], status=66)
    assert "lock-order-inversion" in result.outcome.stderr
