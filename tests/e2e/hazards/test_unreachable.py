"""A program that the runtime cannot enter gets one warning before it starts, and then runs."""

import os
import platform
import shutil

import pytest

from harness.process import require


def assert_warned_first(sonde, word, *command, status=0):
    one_stream = ["sh", "-c", 'exec "$@" 2>&1', "sh"]
    alone = sonde.shell.run(*one_stream, *command, status=status).stdout.splitlines()
    result = sonde.collect(*command, options=["-no-summary"], wrapper=one_stream, status=status)
    lines = result.outcome.stdout.splitlines()
    warnings = [index for index, line in enumerate(lines) if word in line]
    assert len(warnings) == 1, result.outcome
    own = [line for line in lines[warnings[0]:] if not line.startswith("sonde")]
    assert [line.split()[:1] for line in own] == [line.split()[:1] for line in alone]
    assert word in result.notes
    assert not result.metric("CPU Time")


@pytest.mark.parametrize("linking", ["-static", "-static-pie"])
def test_a_static_program(sonde, programs, linking):
    program = programs.build("spin.c", flags=f"-O2 {linking}")
    assert_warned_first(sonde, "static", program, 0.02, 3, status=3)


def test_a_setuid_program(sonde, shell):
    # The file must be another user's. Only root can make one; anyone else borrows the system's.
    if os.geteuid() == 0:
        program = shutil.copy(require("true", "coreutils"), shell.directory)
        os.chmod(program, 0o4755)
    else:
        program = require("su", "util-linux")
    assert_warned_first(sonde, "setuid", program, "--version")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")
def test_a_32_bit_program(sonde, programs):
    require("/lib/ld-linux.so.2", "libc6-i386")
    program = programs.build("hazards/exit_i386.S", flags="-m32 -nostdlib -pie")
    assert_warned_first(sonde, "32-bit", program, status=7)
