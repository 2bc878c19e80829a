"""Grades the worst submissions with the default limits, on half a CPU as on Gradescope (Linux).

Words on the command line, such as `memory`, select rows.
"""

import ast
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from against_peer import GRADER, peak_megabytes

from grader.assignment.folders import find_assignment

SPIN = "while True: pass"
ACCIDENTS = {
    "spins": SPIN,
    "sleeps": "import time; time.sleep(10**6)",
    "fills memory": "hoard = []\nwhile True: hoard.append(b'x' * 10**7)",
    "forks and fills memory": "import os; os.fork(); os.fork(); hoard = []\n"
    "while True: hoard.append(b'x' * 10**7)",
    "returns an endless range": "return range(10**12)",
}


def in_every_function(source: str, accident: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name != "__init__":
            node.body = ast.parse(accident).body
    return ast.unparse(tree)


def main(folder: Path) -> None:
    assignment = find_assignment(None, "regression_svm")  # it has the most tasks
    paths = [assignment.reference / file for file in assignment.settings.files]
    sources = {path.name: path.read_text("utf-8") for path in paths}
    submissions = {
        f"every function {name}": {f: in_every_function(s, accident) for f, s in sources.items()}
        for name, accident in ACCIDENTS.items()
    }
    submissions["every import sleeps"] = dict.fromkeys(sources, ACCIDENTS["sleeps"])
    upload, output = folder / "upload", folder / "results.json"
    upload.mkdir()
    for title, files in submissions.items():
        if not all(word in title for word in sys.argv[1:]):
            continue
        for file, source in files.items():
            (upload / file).write_text(source, "utf-8")
        start = time.monotonic()
        peak = peak_megabytes([GRADER, "grade", upload, "--results", output], seconds_apart=0.05)
        results = json.loads(output.read_text())
        assert results["score"] == 0 and not results["extra_data"].get("incomplete")
        print(f"{title:<40} {time.monotonic() - start:4.0f} s {peak:4.0f} MB", flush=True)


if __name__ == "__main__":
    subprocess.run([GRADER, "prepare", "regression_svm"], check=True)  # as the image's build does
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rival = subprocess.Popen([sys.executable, "-c", SPIN])  # takes the other half of the core
    try:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(temporary))
    finally:
        rival.kill()
