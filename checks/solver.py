"""Checks the solver against Z3 on random problems: `solver.py [COUNT]`.

A problem is three decisions in a row, over integers, reals, an enumeration and a boolean, some of
them optional, with sums, rounding, remainders and rates. The path through all three has a witness
exactly if Z3 finds the conditions satisfiable.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import z3  # type: ignore[import-untyped]
from common import everypath

PROBLEMS = 20_000
MOST_UNKNOWN = 52
BATCH = 100
COLOURS = ["red", "green", "blue"]
INPUT = {
    "problem": {"type": "integer"},
    "i": {"type": "integer"},
    "j": {"type": "integer", "minimum": -20, "maximum": 50},
    "k": {"type": "integer", "minimum": 0, "optional": True},
    "x": {"type": "number"},
    "y": {"type": "number", "minimum": 0, "maximum": 100, "optional": True},
    "cents": {"type": "number", "minimum": 0, "multipleOf": 0.01},
    "colour": {"enum": COLOURS},
    "flag": {"type": "boolean", "optional": True},
}
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
NUMBERS = {name: z3.ToReal(z3.Int(name)) for name in "ijk"} | {name: z3.Real(name) for name in "xy"}
NUMBERS["cents"] = z3.ToReal(z3.Int("cents")) / 100
GIVEN = {name: z3.Bool(f"has_{name}") for name in ["k", "y", "flag"]}
COLOUR, FLAG = z3.Int("colour"), z3.Bool("flag")
LIMITS = [
    *(NUMBERS[name] >= low for name, low in [("j", -20), ("k", 0), ("y", 0), ("cents", 0)]),
    *(NUMBERS[name] <= high for name, high in [("j", 50), ("y", 100)]),
    COLOUR >= 0,
    COLOUR < len(COLOURS),
]


@dataclass
class Number:
    feel: str
    value: Any
    given: Any


@dataclass
class Condition:
    """FEEL has three truth values, so being false is not the same as not being true."""

    feel: str
    true: Any
    false: Any


def constant(rng: random.Random) -> Number:
    text = rng.choice([str(rng.randint(0, 12)), str(rng.randint(0, 12)), f"{rng.randint(0, 1200) / 100}"])
    return Number(text, z3.RealVal(Fraction(text)), TRUE)


def floor(value: Any) -> Any:
    return z3.ToReal(z3.ToInt(value))


def stepwise(rng: random.Random, a: Number) -> Number:
    """Only forms in which rounding to 28 digits changes nothing, since Z3 divides exactly."""
    by = rng.choice([2, 3, 12])
    half = z3.RealVal("1/2")
    feel, value = rng.choice(
        [
            (f"floor({a.feel} / {by})", floor(a.value / by)),
            (f"ceiling({a.feel})", -floor(-a.value)),
            (f"round half up({a.feel}, 0)", z3.If(a.value < 0, -floor(half - a.value), floor(a.value + half))),
            (f"modulo({a.feel}, {by})", a.value - by * floor(a.value / by)),
            (f'((if input.colour = "red" then 4.5 else 7) * {a.feel})', z3.If(COLOUR == 0, a.value * 4.5, a.value * 7)),
        ]
    )
    return Number(feel, value, a.given)


def number(rng: random.Random, names: list[str], depth: int) -> Number:
    shape = rng.randrange(7 if depth else 1)
    if shape < 3:
        name = rng.choice(names)
        return Number(f"input.{name}", NUMBERS[name], GIVEN.get(name, TRUE))
    a = number(rng, names, depth - 1)
    if shape == 6:
        return stepwise(rng, a)
    if shape == 3:
        factor = rng.choice([2, 3, 5, -1])
        return Number(f"({a.feel} * {factor})", a.value * factor, a.given)
    b = rng.choice([number(rng, names, 0), constant(rng)])
    sign, value = ("+", a.value + b.value) if shape == 4 else ("-", a.value - b.value)
    return Number(f"({a.feel} {sign} {b.feel})", value, z3.And(a.given, b.given))


def comparison(rng: random.Random, names: list[str]) -> Condition:
    a, b = number(rng, names, 2), constant(rng) if rng.random() < 0.7 else number(rng, names, 1)
    operator = rng.choice(["<", "<=", ">", ">=", "=", "!="])
    feel, both = f"{a.feel} {operator} {b.feel}", z3.And(a.given, b.given)
    if operator in ("=", "!="):
        same = z3.If(both, a.value == b.value, a.given == b.given)
        return Condition(feel, same, z3.Not(same)) if operator == "=" else Condition(feel, z3.Not(same), same)
    holds = {"<": a.value < b.value, "<=": a.value <= b.value, ">": a.value > b.value, ">=": a.value >= b.value}
    return Condition(feel, z3.And(both, holds[operator]), z3.And(both, z3.Not(holds[operator])))


def condition(rng: random.Random, names: list[str], depth: int) -> Condition:
    shape = rng.randrange(15 if depth else 8)
    if shape < 6:
        return comparison(rng, names)
    if shape == 6:
        at = rng.randrange(len(COLOURS))
        return Condition(f'input.colour = "{COLOURS[at]}"', at == COLOUR, at != COLOUR)
    if shape == 7:
        return Condition("input.flag", z3.And(GIVEN["flag"], FLAG), z3.And(GIVEN["flag"], z3.Not(FLAG)))
    a = condition(rng, names, depth - 1)
    if shape == 8:
        return Condition(f"not({a.feel})", a.false, a.true)
    b = condition(rng, names, depth - 1)
    if shape < 13:
        return Condition(f"({a.feel} and {b.feel})", z3.And(a.true, b.true), z3.Or(a.false, b.false))
    return Condition(f"({a.feel} or {b.feel})", z3.Or(a.true, b.true), z3.And(a.false, b.false))


def workflow(problems: list[list[Condition]]) -> dict[str, Any]:
    choices = [{"when": f"input.problem = {at}", "next": f"p{at}_0"} for at in range(len(problems))]
    nodes: list[dict[str, Any]] = [{"id": "start", "type": "decision", "branches": [*choices, {"next": "no"}]}]
    for at, conditions in enumerate(problems):
        for step, each in enumerate(conditions):
            branches = [{"when": each.feel, "next": f"p{at}_{step + 1}"}, {"next": "no"}]
            nodes.append({"id": f"p{at}_{step}", "type": "decision", "branches": branches})
        nodes.append({"id": f"p{at}_{len(conditions)}", "type": "end"})
    return {"name": "Random", "input": INPUT, "nodes": [*nodes, {"id": "no", "type": "end"}]}


def batch(seed: int) -> Counter[str]:
    rng = random.Random(seed)
    groups = [rng.sample(sorted(NUMBERS), rng.randint(1, 3)) for _ in range(BATCH)]
    problems = [[condition(rng, names, 2) for _ in range(3)] for names in groups]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "random.json"
        file.write_text(json.dumps(workflow(problems)))
        listing = everypath("paths", file)[1]
    states = {path["nodes"][-1]: path["state"] for path in listing["paths"]}
    tally: Counter[str] = Counter()
    oracle = z3.Solver()
    oracle.set("rlimit", 2_000_000)
    oracle.add(LIMITS)
    for at, conditions in enumerate(problems):
        ours = states.get(f"p{at}_3", "infeasible" if listing["complete"] else "unknown")
        theirs = oracle.check([each.true for each in conditions])
        if ours == "unknown" or theirs == z3.unknown:
            tally["unknown to us" if ours == "unknown" else "unknown to Z3"] += 1
        elif (ours == "untested") == (theirs == z3.sat):
            tally[f"agree ({theirs})"] += 1
        else:
            tally["disagree"] += 1
            print(f"we say {ours}, Z3 says {theirs}:", [each.feel for each in conditions], flush=True)
    return tally


def main() -> int:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else PROBLEMS
    with ProcessPoolExecutor() as pool:
        tally: Counter[str] = sum(pool.map(batch, range(count // BATCH)), Counter())
    print(f"{tally.total()} problems:", ", ".join(f"{n} {what}" for what, n in sorted(tally.items())))
    return int(tally["disagree"] > 0 or tally["unknown to us"] > count * MOST_UNKNOWN // PROBLEMS)


if __name__ == "__main__":
    sys.exit(main())
