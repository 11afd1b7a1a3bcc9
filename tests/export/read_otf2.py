"""Prints an archive as JSON. It runs in the system's Python, which has OTF2's own reader."""

import json
import sys

import otf2

result = {"metrics": {}, "visits": []}
with otf2.reader.open(sys.argv[1]) as trace:
    resolution = trace.definitions.clock_properties.timer_resolution
    stacks = {}
    for location, event in trace.events:
        host, seconds = location.group.system_tree_parent.name, event.time / resolution
        if isinstance(event, otf2.events.Metric):
            member = event.member
            metric = result["metrics"].setdefault(
                f"{host}/{member.name}",
                {"unit": member.unit, "mode": str(member.metric_mode), "points": []},
            )
            metric["description"] = member.description
            metric["points"].append((seconds, event.value))
        elif isinstance(event, otf2.events.Enter):
            stacks.setdefault(location, []).append((event.region, seconds))
        else:
            region, start = stacks[location].pop()
            assert region is event.region
            row = f"{host}/{location.group.name}/{location.name}"
            result["visits"].append((row, region.name, start, seconds))
    assert not any(stacks.values())
json.dump(result, sys.stdout)
