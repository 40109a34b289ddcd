"""check_queries.py GUIDE TRACE...: runs the guide's queries, and compares them with `latency`."""
import errno
import json
import re
import subprocess
import sys

guide, *traces = sys.argv[1:]
queries = re.findall(r"```sql\n(.*?)```", open(guide).read(), re.S)
assert len(queries) == 10
answered = set()


def output(*words):
    return subprocess.run(["trace-cmd", *words], check=True, capture_output=True, text=True).stdout


def latency(trace, kind, by):
    try:
        return json.loads(output("latency", kind, "--json", "--by", by, trace))[0]
    except subprocess.CalledProcessError as failure:
        assert failure.returncode == errno.ENODATA, failure.stderr
        return {"count": 0, "groups": []}


def agree(number, rows, key, groups, their_key, *columns):
    ours = sorted((row[key], *(row[name] for name in columns)) for row in rows)
    theirs = sorted((group[their_key], *(group[name] for name in columns)) for group in groups)
    assert ours == theirs, f"query {number} on {trace}:\n{ours}\n{theirs}"
    if ours:
        answered.add(number)


def answers(trace):
    lines = output("query", "--json", "SELECT 0 AS next;".join(["", *queries]), trace)
    return [None] + [[json.loads(line) for line in part.splitlines()] for part in lines.split('{"next":0}\n')[1:]]


SPREAD = "count", "total", "max"
for trace in traces:
    rows = answers(trace)
    wakeup = latency(trace, "wakeup", "task")
    agree(1, rows[1], "pid", wakeup["groups"], "pid", *SPREAD)
    if wakeup["count"]:
        assert sum(row["total"] for row in rows[2]) == wakeup["max"], f"query 2 on {trace}"
        answered.add(2)
    # It also counts the waits whose ends were not seen.
    waited = {row["task"]: row["runnable"] or 0 for row in rows[3]}
    for group in latency(trace, "runqueue", "comm")["groups"]:
        ours = waited[None if group["task"] == "<...>" else group["task"]]
        assert ours >= group["total"], f"query 3 on {trace}"
        if ours == group["total"]:
            answered.add(3)
    agree(4, rows[4], "cpu", latency(trace, "runqueue", "cpu")["groups"], "cpu", *SPREAD)
    agree(5, rows[5], "name", latency(trace, "syscall", "key")["groups"], "key", *SPREAD)
    for ours, theirs in ("hard", "irq"), ("soft", "softirq"):
        agree(6, [row for row in rows[6] if row["kind"] == ours], "name",
              latency(trace, theirs, "key")["groups"], "key", *SPREAD)
    agree(7, rows[7], "name", latency(trace, "function", "key")["groups"], "key", "self", *SPREAD)
    agree(8, rows[8], "task", latency(trace, "block", "comm")["groups"], "task", *SPREAD)
    agree(9, [row for row in rows[9] if row["total"] is not None], "reason",
          latency(trace, "kvm", "key")["groups"], "key", "total")
    if any(row["stack"].startswith("__schedule;") and row["total"] for row in rows[10]):
        answered.add(10)
assert answered == set(range(1, 11)), f"only {answered} had rows"
