"""A program with a memory bug may write over the spool, which the collector must not trust."""

import pytest


@pytest.mark.parametrize("seed", range(12))
def test_stray_writes_end_neither_the_program_nor_the_collector(sonde, programs, seed):
    result = sonde.collect(programs.build("hazards/scribble.c"), seed, options=["-interval", 1],
                           status=7, check=False)
    assert result.outcome.stdout == "done\n"
    assert "did not finish" not in result.outcome.stderr
    assert 0 < result.metric("Elapsed Time") <= result.outcome.wall_s
