"""What the check and the benchmark of Step Functions share: the real machines, and the other engine."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from common import ROOT, SHARED

CORPUS = SHARED / "corpus"
CACHE = ROOT / "target" / "checks"


def oracles() -> Path:
    """A copy of the shared oracles, with their packages."""
    folder = CACHE / "oracles"
    if not (folder / "node_modules").exists():
        shutil.copytree(SHARED / "oracles", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        subprocess.run(["npm", "install", "--ignore-scripts", "--silent"], cwd=folder, check=True)
    return folder


def replayed(machine: Path, report: Any) -> Any:
    """What aws-local-stepfunctions makes of the cases of a report."""
    saved = machine.with_name("report.json")
    saved.write_text(json.dumps(report))
    done = subprocess.run(
        ["node", oracles() / "stepfunctions.mjs", machine, saved], capture_output=True, text=True, check=False
    )
    return json.loads(done.stdout)


def copied(machine: Path, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    return Path(shutil.copyfile(machine, folder / machine.name))


def machines() -> list[Path]:
    return sorted((CORPUS / "stepfunctions").glob("*.asl.*"))
