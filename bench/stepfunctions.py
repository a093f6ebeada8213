"""Times the engine beside aws-local-stepfunctions on the same cases, and `generate` on each real machine.

$EVERYPATH is a build of `cargo build --release --bins --examples`. Both engines are timed warm and inside
their process, on the drafted cases that the other engine can judge. `generate` is timed as a whole process.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "checks"))

from engines import side_by_side
from state_machines import copied, machines

PEER_ROUNDS = 100
LEAST_SPEEDUP, MOST_MILLISECONDS = 20, 20


def main() -> int:
    median, _, speedup = side_by_side(machines(), copied, "stepfunctions.mjs", "aws-local-stepfunctions", PEER_ROUNDS)
    return 0 if median < MOST_MILLISECONDS and speedup >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())
