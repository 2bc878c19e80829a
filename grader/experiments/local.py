"""Runs the experiments on a student's own code, inside the kit."""

import argparse
import io
import sys
from pathlib import Path

from grader.assignment.kit_folder import CHECKS, Kit
from grader.errors import UsageError
from grader.experiments.lab import Lab
from grader.experiments.run import DATA, PAGE, find_experiments, run_experiments, summary
from grader.sandbox.inline import InlineSession
from grader.submission.choose import choose
from grader.submission.upload import read_upload


def main(root: Path) -> None:
    parser = argparse.ArgumentParser(description="Draw your report's figures with your own code.")
    parser.add_argument("names", nargs="*", help="the experiments to run; by default, all")
    names = parser.parse_args().names
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows code page may have no λ
    out = root / "figures"
    try:
        experiments = find_experiments([root], names)
        kit, upload = Kit.read(root), read_upload(root, skip=CHECKS)
        settings = kit.settings
        code = choose(upload, settings.files, kit.stubs)
        lab = Lab(InlineSession(root, code, settings, root / CHECKS), upload, root / DATA)
        for result in run_experiments(experiments, lab, out, settings.title, "Your experiments"):
            print(summary(result), flush=True)
    except (UsageError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"The files are in {out}. Open {PAGE} there to see them all.")
