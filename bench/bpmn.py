"""Times the engine beside bpmn-engine on the same cases, and `generate` on each real model.

$EVERYPATH is a build of `cargo build --release --bins --examples`. Both engines are timed warm and inside
their process, on the drafted cases that the other engine can judge. `generate` is timed as a whole process.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from engines import side_by_side
from processes import copied, models

PEER_ROUNDS = 5
LEAST_SPEEDUP, MOST_MILLISECONDS = 200, 1000


def main() -> int:
    _, longest, speedup = side_by_side(models(), copied, "bpmn.mjs", "bpmn-engine", PEER_ROUNDS)
    return 0 if longest <= MOST_MILLISECONDS and speedup >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())
