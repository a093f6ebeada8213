"""Times the engine beside aws-local-stepfunctions on the same cases, and `generate` on each real machine.

$EVERYPATH is a build of `cargo build --release --bins --examples`. Both engines are timed warm and inside
their process, on the drafted cases that the other engine can judge. `generate` is timed as a whole process.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from common import BINARY, everypath
from state_machines import copied, machines, replayed

ENGINE = BINARY.parent / "examples" / "engine-speed"
PEER_ROUNDS = 100
LEAST_SPEEDUP, MOST_MILLISECONDS = 20, 20


def filling(original: Path, scratch: Path) -> tuple[float, Path] | None:
    """The least milliseconds of three runs of `generate`, and a copy with its drafts. None if it is refused."""
    times = []
    for _ in range(3):
        machine = copied(original, scratch)
        start = time.perf_counter()
        if subprocess.run([BINARY, "generate", machine], capture_output=True, check=False).returncode == 2:
            return None
        times.append(1000 * (time.perf_counter() - start))
    return min(times), machine


def running(machine: Path) -> tuple[int, float, float]:
    """How many cases both engines run, and the seconds that each takes for them."""
    everypath("accept", machine, "--all")
    cases = everypath("run", machine)[1].get("cases", [])
    first = replayed(machine, {"cases": cases})
    left_out = {entry["case"] for entry in first["skipped"] + first["disagree"]}
    shared = [case for case in cases if case["case"]["name"] not in left_out]
    if not shared:
        return 0, 0, 0
    peer = replayed(machine, {"cases": shared * PEER_ROUNDS})["ms_per_case"] / 1000 * len(shared)
    own = json.loads(subprocess.run([ENGINE, machine], capture_output=True, check=True).stdout)
    return len(shared), sum(own[case["case"]["name"]] for case in shared), peer


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        filled = [result for machine in machines() if (result := filling(machine, Path(scratch)))]
        cases, own, peer = map(sum, zip(*(running(machine) for _, machine in filled)))
    median = statistics.median(milliseconds for milliseconds, _ in filled)
    longest, slowest = max(filled)
    print(f"generate: median {median:.1f} ms of {len(filled)} machines; longest {longest:.0f} ms ({slowest.name})")
    print(f"engine: {cases / own:,.0f} cases a second on {cases} cases")
    print(f"aws-local-stepfunctions: {cases / peer:,.0f} cases a second; {peer / own:.0f} times as long")
    return 0 if median < MOST_MILLISECONDS and peer / own >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())
