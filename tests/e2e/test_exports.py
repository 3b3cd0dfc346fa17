"""The timeline exports and the events view, against what the traced program says it received."""

import json
import re
from collections import Counter, defaultdict, deque

import pytest

from harness.mpi import OPENMPI
from harness.process import require

RANKS = 3


@pytest.fixture(scope="module")
def delivered(module_sonde, programs):
    """Traces into `run`. Counts each (sender, receiver, tag, bytes, sending call, ending call)."""
    module_sonde.analysis = "trace"
    OPENMPI.collect(module_sonde, RANKS, OPENMPI.build(programs, "mpi/matching.c"), result="run")
    lines = [line.split() for path in module_sonde.shell.directory.glob("delivered.*")
             for line in path.read_text().splitlines()]
    assert len(lines) > 100
    return Counter((*map(int, words[:4]), *words[4:]) for words in lines)


def print_otf2(sonde, name, *options):
    """Yields each event's kind, location, time and the rest of its line."""
    sonde.run("export", "otf2", "-r", "run", "-o", name, *options)
    printed = sonde.shell.run(require("otf2-print", "otf2-tools"), "-Werror", f"{name}/traces.otf2")
    assert not printed.stderr and "INVALID" not in printed.stdout
    for kind, location, time, rest in re.findall(r"^([A-Z_]+) +(\d+) +(\d+) *(.*)$",
                                                 printed.stdout, re.MULTILINE):
        yield kind, int(location), int(time), rest


def nested(events):
    """Checks that regions nest, and yields the other events with the region around them."""
    stacks = defaultdict(list)
    for kind, location, time, rest in events:
        if kind == "ENTER":
            stacks[location].append(rest)
        elif kind == "LEAVE":
            assert stacks[location].pop() == rest
        else:
            yield kind, location, time, rest, stacks[location][-1].split('"')[1]
    assert stacks and not any(stacks.values())


def number(rest, field):
    return int(re.search(rf"{field}: (\d+)", rest)[1])


def referred(rest, field):
    return int(re.search(rf"{field}: [^<]*<(\d+)>", rest)[1])


def test_otf2_messages_match_by_mpis_own_rule(module_sonde, delivered):
    sends, receives, posted = defaultdict(deque), [], {}
    for place, (kind, here, time, rest, call) in enumerate(
            nested(print_otf2(module_sonde, "messages"))):
        if kind == "MPI_IRECV_REQUEST":
            posted[here, number(rest, "Request")] = place
        elif kind == "MPI_REQUEST_CANCELLED":
            posted.pop((here, number(rest, "Request")), None)
        elif kind in ("MPI_SEND", "MPI_ISEND"):
            key = here, referred(rest, "Receiver"), referred(rest, "Communicator")
            sends[key, number(rest, "Tag")].append((time, number(rest, "Length"), call))
        elif kind in ("MPI_RECV", "MPI_IRECV"):
            key = referred(rest, "Sender"), here, referred(rest, "Communicator")
            order = posted.pop((here, number(rest, "Request"))) if kind == "MPI_IRECV" else place
            receives.append((order, key, number(rest, "Tag"), time, number(rest, "Length"), call))
    found = Counter()
    for _, key, tag, time, size, call in sorted(receives):
        sent_time, sent_size, sending_call = sends[key, tag].popleft()
        assert sent_size == size and sent_time <= time
        found[key[0], key[1], tag, size, sending_call, call] += 1
    assert not posted and not any(sends.values())
    assert found == delivered  # with one thread a rank, a location has its rank's number


def test_otf2_has_as_many_of_each_call_as_the_sums_count(module_sonde, delivered):
    entered = Counter(rest.split('"')[1] for kind, _, _, rest in print_otf2(module_sonde, "calls")
                      if kind == "ENTER")
    sums = module_sonde.run("query", "-r", "run", "-format", "json", """
        SELECT call, sum(calls) AS calls FROM mpi_calls
        WHERE call NOT LIKE '%Test%' AND call NOT LIKE '%probe' AND call NOT LIKE '%get_status'
        GROUP BY call""")
    counted = {row["call"]: row["calls"] for row in json.loads(sums.stdout)["rows"]}
    assert counted["MPI_Finalize"] == RANKS
    assert {call: entered[call] for call in counted} == counted


def test_otf2_collectives_pair_up_and_agree_between_ranks(module_sonde, delivered):
    begun, operations = {}, defaultdict(lambda: defaultdict(list))
    for place, (kind, here, _, rest, _) in enumerate(
            nested(print_otf2(module_sonde, "collectives"))):
        key = here, number(rest, "Request") if kind.startswith("NON_BLOCKING") else None
        if kind in ("MPI_COLLECTIVE_BEGIN", "NON_BLOCKING_COLLECTIVE_REQUEST"):
            assert begun.setdefault(key, place) == place
        elif kind in ("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE"):
            operations[referred(rest, "Communicator")][here].append(
                (begun.pop(key), re.search(r"Operation: (\w+)", rest)[1]))
    assert not begun
    orders = [{" ".join(name for _, name in sorted(calls)) for calls in members.values()}
              for members in operations.values()]
    assert all(len(order) == 1 for order in orders)
    assert any("REDUCE ALLREDUCE ALLTOALL SCAN BCAST BARRIER ALLREDUCE" in order.pop()
               for order in orders)


def export_perfetto(sonde, *options):
    events = json.loads(sonde.run("export", "perfetto", *options).stdout)["traceEvents"]
    stacks = defaultdict(list)
    for event in events:
        if event["ph"] == "B":
            stacks[event["tid"]].append(event)
        elif event["ph"] == "E":
            begin = stacks[event["tid"]].pop()
            assert begin["name"] == event["name"] and begin["ts"] <= event["ts"]
            begin["dur"] = event["ts"] - begin["ts"]
    assert not any(stacks.values())
    return events


def test_perfetto_has_a_flow_for_each_message(module_sonde, delivered):
    events = export_perfetto(module_sonde, "-r", "run")
    ranks = {event["pid"]: int(re.match(r"Rank (\d+)", event["args"]["name"])[1])
             for event in events if event["name"] == "process_name"}
    starts = {event["id"]: event for event in events if event["ph"] == "s"}
    flows = Counter((ranks[starts.pop(event["id"])["pid"]], ranks[event["pid"]])
                    for event in events if event["ph"] == "f")
    assert not starts and flows == Counter(message[:2] for message in delivered.elements())


def test_the_events_view_joins_both_ends_of_a_message(module_sonde, delivered):
    answer = module_sonde.run("query", "-r", "run", "-format", "json", """
        SELECT s.rank, r.rank, r.tag, r.received_bytes, s.name, r.name
        FROM events s JOIN events r USING (message) WHERE s.kind = 'send' AND r.kind = 'receive'""")
    assert Counter(tuple(row.values()) for row in json.loads(answer.stdout)["rows"]) == delivered


def test_an_archive_of_one_rank_is_still_well_formed(module_sonde, delivered):
    events = nested(print_otf2(module_sonde, "part", "-filter", "rank=1"))
    assert len({event[1] for event in events}) == 1


def test_without_a_trace_perfetto_shows_samples_and_otf2_says_why_not(sonde, programs):
    name = 'a"b\\\x1b'
    program = sonde.shell.write(name, "", 0o755)
    program.write_bytes(programs.build("spin.c").read_bytes())
    result = sonde.collect(program, 0.2, result="run")
    events = export_perfetto(sonde)
    assert [event["args"]["name"] for event in events if event["name"] == "process_name"] == [
        r'a"b\\x1b']
    shown_s = sum(event["dur"] for event in events
                  if event["ph"] == "B" and event["name"] == "spin") / 1e6
    assert shown_s == pytest.approx(result.outcome.clocks["spin"], rel=0.3)
    assert "collect trace" in sonde.run("export", "otf2", "-o", "archive", status=1).stderr
    assert not list(sonde.shell.directory.glob("archive*"))


def test_a_time_filter_cuts_the_regions_that_reach_into_it(sonde, programs):
    sonde.analysis = "trace"
    sonde.collect(programs.build("long_region.c", flags="-O2 -g -fopenmp"), result="run")
    answer = sonde.run("query", "-format", "json", """
        SELECT max(start_s) AS time_s FROM events WHERE kind = 'enter' AND start_s < (
            SELECT min(start_s) + 0.4 FROM events)""")
    from_s = round(json.loads(answer.stdout)["rows"][0]["time_s"], 2) + 0.02
    window = "-time-filter", f"{from_s:.2f}:{from_s + 0.05:.2f}"
    regions = [event for event in export_perfetto(sonde, *window)
               if event["cat"] == "region" and event["ph"] == "B"]
    assert regions
    for region in regions:
        assert (region["ts"], region["dur"]) == pytest.approx((from_s * 1e6, 50000))
    assert not list(nested(print_otf2(sonde, "cut", *window)))
