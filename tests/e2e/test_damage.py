"""A result that was cut, damaged, moved or written by another version gives what is sound."""

import os
import random
import re
import shutil

import pytest

from harness.process import hand_over

CHUNK_MAGIC = b"\x89SND"


@pytest.fixture(scope="module")
def whole(module_sonde, programs):
    """Long enough for its samples to lie in several chunks."""
    return module_sonde.collect(programs.build("spin.c"), 2.2)


@pytest.fixture
def copy(shell, whole):
    return hand_over(shutil.copytree(whole.path, shell.directory / "copy"))


def raw_file(path):
    file, = (path / "raw").iterdir()
    return file


def identity(file):
    return file.stat().st_ino, file.stat().st_mtime_ns


def assert_sound_and_told(result, whole):
    assert re.search("cut short|damaged|empty|has not ended", result.notes)
    assert result.metric("Samples") <= whole.metric("Samples")
    # Samples that lost their thread's clock stand unscaled, which may be a little more.
    assert (result.metric("CPU Time") or 0) <= 1.02 * whole.metric("CPU Time")
    assert {name for name in result.functions() if name[0] != "["} <= set(whole.inclusive())


def test_a_cut_file_gives_more_the_more_of_it_is_left(sonde, whole, copy):
    data = raw_file(copy).read_bytes()
    starts = [match.start() for match in re.finditer(CHUNK_MAGIC, data)]
    counts = []
    for size in sorted({*starts, *random.Random(1).sample(range(len(data)), 8), len(data) - 1}):
        raw_file(copy).write_bytes(data[:size])
        result = sonde.open(copy)
        assert_sound_and_told(result, whole)
        counts.append(result.metric("Samples"))
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (0, whole.metric("Samples"))
    assert len(set(counts)) > 2


def test_each_damaged_chunk_costs_only_its_own_samples(sonde, whole, copy):
    data = raw_file(copy).read_bytes()
    starts = [match.start() for match in re.finditer(CHUNK_MAGIC, data)]
    generator = random.Random(2)
    lost_samples = 0
    for start, end in zip(starts, [*starts[1:], len(data)]):
        damaged = bytearray(data)
        damaged[generator.randrange(start, end)] ^= generator.randrange(1, 256)
        raw_file(copy).write_bytes(damaged)
        assert "warning" in sonde.run("finalize", "-r", copy).stderr
        result = sonde.open(copy)
        assert_sound_and_told(result, whole)
        lost_samples += whole.metric("Samples") - result.metric("Samples")
    assert lost_samples == whole.metric("Samples")


@pytest.mark.parametrize("spoil", [lambda data: b"", lambda data: data[:len(data) // 2],
                                   lambda data: random.Random(3).randbytes(len(data))],
                         ids=["empty", "cut", "noise"])
def test_a_damaged_database_is_derived_again(sonde, whole, copy, spoil):
    database = copy / "result.db"
    sound = database.read_bytes()
    database.write_bytes(spoil(sound))
    result = sonde.open(copy)
    assert (result.summary, result.stacks()) == (whole.summary, whole.stacks())
    assert database.stat().st_size == len(sound)


def test_a_copied_result_is_not_finalized_again(sonde, copy):
    for file in copy.rglob("*"):
        os.utime(file)
    before = identity(copy / "result.db")
    sonde.open(copy)
    assert identity(copy / "result.db") == before


def test_the_database_outlives_deleted_raw_data(sonde, whole, copy):
    shutil.rmtree(copy / "raw")
    sonde.run("finalize", "-r", copy)
    assert sonde.open(copy).functions() == whole.functions()


def test_old_drafts_of_the_database_are_removed(sonde, shell, copy):
    old, young = (shell.write(f"copy/result.db.{name}.tmp", "") for name in ("1-a", "2-b"))
    os.utime(old, (0, 0))
    sonde.run("finalize", "-r", copy)
    assert (old.exists(), young.exists()) == (False, True)


@pytest.mark.parametrize("variable, cache", [("HOME", ".cache/sonde"), ("XDG_CACHE_HOME", "sonde"),
                                             ("TMPDIR", "sonde-cache-*")])
def test_a_read_only_result_is_derived_once_in_a_cache(sonde, shell, whole, copy, variable, cache):
    (copy / "result.db").unlink()
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o555)
    place = shell.mkdir("place")
    shell.env.update({"HOME": None, variable: str(place)})
    assert sonde.open(copy, check=False).summary == whole.summary
    database, = place.glob(f"{cache}/*.db")
    before = identity(database)
    assert sonde.open(copy).functions() == whole.functions()
    assert identity(database) == before
    assert "read-only" in sonde.run("finalize", "-r", copy).stderr


def test_a_result_opens_even_where_nothing_can_be_saved(sonde, shell, whole, copy):
    (copy / "result.db").unlink()
    outcome = shell.run("sh", "-c", '(ulimit -f 0; exec "$@") | cat', "sh", sonde.path, "report",
                        "-r", copy)
    assert "spin" in outcome.stdout and "was not saved" in outcome.stdout
    assert sorted(path.name for path in copy.iterdir()) == ["manifest", "raw", "symbols"]
    assert sonde.open(copy).summary == whole.summary


@pytest.mark.parametrize("action", [["report"], ["finalize"], ["export", "folded", "-o", "out"]],
                         ids=lambda action: action[0])
def test_a_result_of_a_newer_version_is_refused_by_name(sonde, copy, action):
    manifest = copy / "manifest"
    text = re.sub("format .*", "format 99", manifest.read_text())
    manifest.write_text(re.sub("version .*", "version 42.1.0", text))
    before = identity(copy / "result.db")
    outcome = sonde.run(*action, "-r", copy, status=1)
    line, = outcome.stderr.splitlines()
    assert "sonde 42.1.0" in line and outcome.stdout == ""
    assert identity(copy / "result.db") == before
