"""Times the engine beside bpmn-engine on the same cases, and `generate` on each real model.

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
from processes import copied, models

PEER_ROUNDS = 5
LEAST_SPEEDUP, MOST_MILLISECONDS = 200, 1000


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        filled = [result for model in models() if (result := filling(partial(copied, model, Path(scratch))))]
        cases, own, peer = map(sum, zip(*(running("bpmn.mjs", model, PEER_ROUNDS) for _, model in filled), strict=True))
    median = statistics.median(milliseconds for milliseconds, _ in filled)
    longest, slowest = max(filled)
    print(f"generate: median {median:.1f} ms of {len(filled)} models; longest {longest:.0f} ms ({slowest.name})")
    print(f"engine: {cases / own:,.0f} cases a second on {cases} cases")
    print(f"bpmn-engine: {cases / peer:,.0f} cases a second; {peer / own:.0f} times as long")
    return 0 if longest <= MOST_MILLISECONDS and peer / own >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())
