"""Checks that in the JSON of explain, the parts add up at each level.

usage: check_explanation.py FILE [FIRST_HEADLINE]
"""

import json
import sys

STATES = {"running", "interrupted", "runnable", "sleeping", "blocked", "stolen", "unknown"}


def check(parts, whole):
    assert sum(part["ns"] for part in parts) == whole, (whole, parts)
    for part in parts:
        assert part["state"] in STATES and part["ns"] > 0, part
        assert "by" not in part or "interrupt" in part["by"] or {"pid", "task"} <= set(part["by"]), part
        if "parts" in part:
            check(part["parts"], part["ns"])


with open(sys.argv[1], encoding="utf-8") as file:
    delays = json.load(file)
assert delays, "no delay"
for delay in delays:
    check(delay["parts"], delay["end"] - delay["start"])
assert sys.argv[2:] in ([], [delays[0]["headline"]]), delays[0]["headline"]
