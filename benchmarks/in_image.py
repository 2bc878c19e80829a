"""Times run_autograder beside the peers. It runs inside the image of `kernels`:

docker run --rm -v "$PWD/benchmarks:/benchmarks" -e PYTHONPATH=/autograder/source \\
    autograder /opt/grader/bin/python /benchmarks/in_image.py
"""

import os
import tempfile
from pathlib import Path

from against_peer import KERNELS, Peers, compare, use_one_core

SUBMISSION = Path("/autograder/submission")

if __name__ == "__main__":
    use_one_core()
    del os.environ["PYTHONPATH"]
    SUBMISSION.mkdir(exist_ok=True)
    for file in KERNELS.settings.files:
        (SUBMISSION / file).write_bytes((KERNELS.reference / file).read_bytes())
    with tempfile.TemporaryDirectory() as work:
        ours = [(["/autograder/run_autograder"], Path(work))]
        compare(
            "run_autograder, a right submission", 7, ours=ours, **Peers(Path(work)).all(SUBMISSION)
        )
