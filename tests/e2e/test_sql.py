"""`sonde query`: its views, its formats, and all that it refuses."""

import json

import pytest


@pytest.fixture(scope="module")
def result(module_sonde, programs):
    return module_sonde.collect(programs.build("spin.c"), 0.2, result="run")


def query(sonde, sql, *options, **how):
    return sonde.run("query", sql, "-r", "run", *options, **how)


def rows(sonde, sql):
    return json.loads(query(sonde, sql, "-format", "json").stdout)["rows"]


def test_cpu_time_agrees_with_the_programs_clock(module_sonde, result):
    top, = rows(module_sonde, """SELECT function, name, source_file, sum(cpu_time.cpu_s) AS cpu_s
                                 FROM cpu_time JOIN threads USING (thread)
                                 GROUP BY function ORDER BY 4 DESC LIMIT 1""")
    assert top["function"] == "spin" and top["source_file"].endswith("spin.c")
    assert top["cpu_s"] == pytest.approx(result.outcome.clocks["spin"], rel=0.1)


def test_what_was_not_measured_is_null(module_sonde, result):
    assert rows(module_sonde, "SELECT ranks, exit_code FROM run") == [
        {"ranks": None, "exit_code": 0}]


def test_text_stays_text_and_numbers_stay_exact(module_sonde, result):
    sql = "SELECT '=1+1' AS a, char(27) AS a, 9007199254740993 AS b, 0.000000125 AS c"
    assert query(module_sonde, sql, "-format", "csv").stdout.splitlines() == [
        "a,a:2,b,c", r"'=1+1,\x1b,9007199254740993,0.000000125"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("sql, cause", [
    *((sql, "only SELECT") for sql in (
        "DELETE FROM run", "UPDATE run SET ranks = 1", "INSERT INTO marks VALUES (1, 2)",
        "WITH a AS (SELECT 1) DELETE FROM run RETURNING *", "DROP TABLE run",
        "CREATE TEMP TABLE mine (a)", "ATTACH 'made.db' AS other",
        "ATTACH 'run/result.db' AS other", "VACUUM INTO 'made.db'", "PRAGMA journal_mode = WAL",
        "SELECT * FROM pragma_database_list", "SELECT * FROM sqlite_master",
        "SELECT load_extension('made')", "COMMIT")),
    ("SELECT * FROM blocks", "no such table"),
    ("SELECT fingerprint FROM run", "no such column"),
    ("SELECT 1; DELETE FROM run", "one statement"),
    ("", "needs a statement"),
])
def test_a_query_can_only_read_the_views(module_sonde, result, sql, cause):
    before = snapshot(module_sonde.shell.directory)
    outcome = query(module_sonde, sql, status=2)
    assert cause in outcome.stderr and not outcome.stdout
    assert snapshot(module_sonde.shell.directory) == before
