"""Generated workflows for the benchmarks."""

import json
from pathlib import Path
from typing import Any


def save(path: Path, fields: dict[str, Any], nodes: list[dict[str, Any]]) -> Path:
    lines = [f"name: {path.stem}", "input:", *(f"  {name}: {json.dumps(schema)}" for name, schema in fields.items())]
    path.write_text("\n".join([*lines, "nodes:", *(f"  - {json.dumps(node)}" for node in nodes), ""]))
    return path


def thresholds(folder: Path, count: int) -> Path:
    """`count` independent decisions in a row, each of which may add a step: twice as many nodes, and 2^count paths."""
    nodes: list[dict[str, Any]] = []
    for at in range(count):
        onward = f"check{at + 1}" if at + 1 < count else "done"
        high = {"name": "high", "when": f"input.x{at} > {100 * (at + 1)}", "next": f"note{at}"}
        nodes.append({"id": f"check{at}", "type": "decision", "branches": [high, {"name": "low", "next": onward}]})
        nodes.append({"id": f"note{at}", "type": "update", "set": {f"high{at}": True}, "next": onward})
    fields = {f"x{at}": {"type": "integer", "minimum": 0} for at in range(count)}
    return save(folder / f"thresholds{count}.yaml", fields, [*nodes, {"id": "done", "type": "end"}])


def table(folder: Path, count: int) -> Path:
    """A price list of `count` rules over a band of amounts, a region and a flag."""
    regions = ["north", "south", "east", "west", "centre"]
    rules = [
        {
            "id": f"r{at}",
            "when": [f"[{at // 10 * 100}..{at // 10 * 100 + 99}]", json.dumps(regions[at % 5]), at % 10 < 5],
            "then": [at + 1],
        }
        for at in range(count)
    ]
    inputs = ["input.amount", "input.region", "input.member"]
    fields = {"amount": {"type": "integer", "minimum": 0}, "region": {"enum": regions}, "member": {"type": "boolean"}}
    nodes: list[dict[str, Any]] = [
        {"id": "price", "type": "decision_table", "inputs": inputs, "outputs": ["fee"], "rules": rules, "next": "done"},
        {"id": "done", "type": "end", "output": {"fee": "=nodes.price.output.fee"}},
    ]
    return save(folder / f"table{count}.yaml", fields, nodes)
