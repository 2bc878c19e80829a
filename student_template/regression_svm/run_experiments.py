"""Draws your report's figures with your own code. Run: python run_experiments.py [NAME ...]"""

import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[0] = str(here / "checks")

    from grader.experiments.local import main

    main(here)
