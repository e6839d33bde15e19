"""Run by Otter's own Python: peer_otter_driver.py AUTOGRADER.zip SUBMISSIONS"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from jupyter_client import KernelManager
from otter.api import grade_submission

# Kernels that start together race for free TCP ports, and the loser fails or stalls the whole run.
KernelManager.transport = "ipc"


def grade(path):
    results = grade_submission(str(path), sys.argv[1], quiet=True)
    path.with_suffix(".txt").write_text(results.summary(), "utf-8")
    passed = {name: test.passed_all for name, test in results.results.items()}
    path.with_suffix(".json").write_text(json.dumps(passed))


if __name__ == "__main__":
    with ProcessPoolExecutor(4) as pool:
        list(pool.map(grade, sorted(Path(sys.argv[2]).glob("*.ipynb"))))
