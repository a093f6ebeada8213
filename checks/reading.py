"""Scores a reader on scenarios with planted defects.

A scenario is a folder with a requirements document, `correct.yaml`, `faulty.yaml` and `key.yaml`.

    reading.py fixtures/held-out                                   the built-in reader
    reading.py fixtures/held-out --model NAME --base-url URL       a model
    reading.py fixtures/held-out --dump prompts.json               write the prompts, for a model to answer elsewhere
    reading.py fixtures/held-out --replay answers.json             score them: {scenario: {requirement id: answer}}

In `answers.json` an answer may be a list, with one for each try. With `--replay`, `--dump` writes the second
tries that have no answer yet.
"""

import argparse
import json
import shutil
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import yaml
from common import ROOT, are_as_pinned, everypath

# The least share of defects to find, and the most of false conflicts and of false "holds".
BARS = {"built-in": (0.25, 0.02, 0.05), "small": (0.60, 0.05, 0.10), "large": (0.90, 0.03, 0.03)}
HELD_OUT = ROOT / "fixtures" / "held-out"
# What the built-in reader scores on the held-out scenarios.
PINNED = {"defects": 52, "found": 14, "sound": 212, "alarms": 4, "broken": 58, "comforts": 1}
MODEL_SECONDS = 4 * 3600

Json = dict[str, Any]


@contextmanager
def replaying(answers: Json, unanswered: Json) -> Iterator[str]:
    """Serves saved answers on loopback. A try with no answer of its own gets the last one, and is noted."""

    class Replay(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
            requirement = json.loads(messages[1]["content"])["id"]
            saved = answers.get(requirement, {})
            tries, attempt = saved if isinstance(saved, list) else [saved], len(messages) // 2 - 1
            if attempt >= len(tries):
                unanswered["system"] = messages[0]["content"]
                unanswered.setdefault("requirements", {})[requirement] = messages[1:]
            content = json.dumps(tries[min(attempt, len(tries) - 1)])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Replay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def key_of(scenario: Path) -> Json:
    key: Json = yaml.safe_load((scenario / "key.yaml").read_text(encoding="utf-8"))
    return key


def prompts_of(scenario: Path) -> Json:
    """The faulty workflow's prompts, whose vocabulary cannot give away what the correct one does."""
    document = scenario / key_of(scenario)["document"]
    model = ["--model", "any", "--model-size", "large", "--dry-run"]
    requests = everypath("rules", scenario / "faulty.yaml", "--requirements", document, *model)[1]["requests"]
    return {
        "system": requests[0]["body"]["messages"][0]["content"],
        "requirements": {request["label"]: request["body"]["messages"][1:] for request in requests},
    }


def states_of(scenario: Path, model: list[str], kept: Path) -> dict[str, dict[str, str]]:
    """Each requirement's state on each workflow. The second starts from the first's rules, as after an edit."""
    folder = kept / scenario.name
    shutil.copytree(scenario, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.rules.yaml"))
    states = {}
    for version in ("faulty", "correct"):
        if version == "correct" and not (folder / "correct.rules.yaml").exists():
            shutil.copy(folder / "faulty.rules.yaml", folder / "correct.rules.yaml")
        arguments: list[str | Path] = [
            folder / f"{version}.yaml",
            "--requirements",
            folder / key_of(scenario)["document"],
        ]
        status, answer = everypath(
            "generate", *arguments, *model, *(["--plain"] if model else []), timeout=MODEL_SECONDS
        )
        if status > 1:
            sys.exit(f"{scenario.name}: {answer['error']}")
        states[version] = {requirement["id"]: requirement["state"] for requirement in answer["requirements"]}
    return states


def score(key: Json, states: dict[str, dict[str, str]], misses: list[str]) -> Counter[str]:
    """A defect is found by a conflict that the correct workflow does not show too."""
    counts: Counter[str] = Counter()
    for defect in key["defects"]:
        shown = [(states["faulty"].get(str(id)), states["correct"].get(str(id))) for id in defect["breaks"]]
        found = any(faulty == "conflict" and correct != "conflict" for faulty, correct in shown)
        counts.update(defects=1, found=found)
        misses += [] if found else [f"missed {defect['breaks']}: {defect['what']}"]
    for requirement in key["requirements"]:
        for version, said in states.items():
            truth, state = requirement[version], said.get(str(requirement["id"]))
            alarm, comfort = truth != "conflict" == state, truth == "conflict" and state == "holds"
            counts.update(sound=truth == "holds", broken=truth == "conflict", alarms=alarm, comforts=comfort)
            counts.update(verdicts=1, right=state == truth)
            misses += [f"{requirement['id']} on {version}.yaml: {state}, not {truth}"] if alarm or comfort else []
    return counts


def summary(counts: Counter[str]) -> str:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]}/{counts[whole]} ({counts[part] / max(counts[whole], 1):.1%})"

    return (
        f"defects found {share('found', 'defects')}, sound called conflicts {share('alarms', 'sound')}, "
        f"broken said to hold {share('comforts', 'broken')}, right verdicts {share('right', 'verdicts')}"
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=HELD_OUT, help="a scenario, or a folder of them")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--model-size", choices=["small", "large"], default="large")
    parser.add_argument("--dump", type=Path, metavar="FILE")
    parser.add_argument("--replay", type=Path, metavar="FILE")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, so that an interrupted run resumes")
    parser.add_argument("--misses", action="store_true", help="list each miss (not for held-out scenarios)")
    return parser.parse_args()


def main() -> int:
    options = arguments()
    scenarios = sorted(key.parent for key in options.folder.rglob("key.yaml"))
    if not scenarios:
        sys.exit(f"{options.folder} holds no scenario")
    if options.dump and not options.replay:
        options.dump.write_text(json.dumps({it.name: prompts_of(it) for it in scenarios}, indent=1))
        return 0

    named = {"--model": options.model, "--base-url": options.base_url, "--model-size": options.model_size}
    model = [word for option, value in named.items() if value and options.model for word in (option, value)]
    total: Counter[str] = Counter()
    unanswered: Json = {}
    with tempfile.TemporaryDirectory() as temporary:
        kept = options.keep or Path(temporary)
        for scenario in scenarios:
            if options.replay:
                answers = json.loads(options.replay.read_text(encoding="utf-8")).get(scenario.name, {})
                with replaying(answers, unanswered.setdefault(scenario.name, {})) as url:
                    states = states_of(scenario, ["--model", "replay", "--base-url", url], kept)
            else:
                states = states_of(scenario, model, kept)
            misses: list[str] = []
            counts = score(key_of(scenario), states, misses)
            print(f"{scenario.name}: {summary(counts)}", *(misses if options.misses else []), sep="\n  ", flush=True)
            total += counts
    if options.dump:
        options.dump.write_text(json.dumps({name: asked for name, asked in unanswered.items() if asked}, indent=1))

    is_published = options.folder.resolve() == HELD_OUT
    reader = "large" if options.replay else options.model_size if options.model else "built-in"
    found, alarms, comforts = BARS[reader]
    print(f"all, {reader}: {summary(total)}")
    if reader == "built-in" and is_published:
        return int(not are_as_pinned({name: total[name] for name in PINNED}, PINNED))
    print(f"the bar: at least {found:.0%}, at most {alarms:.0%}, at most {comforts:.0%}")
    is_met = total["found"] >= found * total["defects"] and total["alarms"] <= alarms * total["sound"]
    return 0 if is_met and total["comforts"] <= comforts * total["broken"] else 1


if __name__ == "__main__":
    sys.exit(main())
