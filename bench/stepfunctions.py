"""Times the engine beside aws-local-stepfunctions on the same cases, and `generate` on each real machine.

$EVERYPATH is a build of `cargo build --release --bins --examples`. Both engines are timed warm and inside
their process, on the drafted cases that the other engine can judge. `generate` is timed as a whole process.
"""

import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from engines import filling, running
from state_machines import copied, machines

PEER_ROUNDS = 100
LEAST_SPEEDUP, MOST_MILLISECONDS = 20, 20


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        filled = [result for machine in machines() if (result := filling(partial(copied, machine, Path(scratch))))]
        cases, own, peer = map(
            sum,
            zip(*(running("stepfunctions.mjs", machine, PEER_ROUNDS) for _, machine in filled), strict=True),
        )
    median = statistics.median(milliseconds for milliseconds, _ in filled)
    longest, slowest = max(filled)
    print(f"generate: median {median:.1f} ms of {len(filled)} machines; longest {longest:.0f} ms ({slowest.name})")
    print(f"engine: {cases / own:,.0f} cases a second on {cases} cases")
    print(f"aws-local-stepfunctions: {cases / peer:,.0f} cases a second; {peer / own:.0f} times as long")
    return 0 if median < MOST_MILLISECONDS and peer / own >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())
