"""Packs a student's hand-in. Runs inside the kit, as `python pack.py`."""

import argparse
import re
import sys
import zipfile
from pathlib import Path

from grader.assignment.kit_folder import CHECKS, Kit
from grader.submission.choose import choose, plain_name
from grader.submission.hand_in import find_hand_in, imported_helpers, lookalike
from grader.submission.upload import read_upload


def main(root: Path) -> None:
    settings = Kit(root).settings
    parser = argparse.ArgumentParser(description="Pack your work into the zip that you upload.")
    if any("ACCOUNT" in name for name in [settings.hand_in.name, *settings.hand_in.files]):
        parser.add_argument("account", help="your account name, such as jdoe3")
    account = getattr(parser.parse_args(), "account", "none")
    if not re.fullmatch(r"[\w.-]+", account):
        parser.error("an account name has only letters, digits, '.', '-' and '_'")

    upload = read_upload(root, skip=CHECKS)
    upload.files = {path: content for path, content in upload.files.items() if ".zip/" not in path}
    upload.unread = {path: why for path, why in upload.unread.items() if ".zip/" not in path}
    code = choose(upload, settings.files, stubs={})
    packed = dict(code.chosen)
    for path in imported_helpers(code):
        packed[str(Path(path).with_name(plain_name(path)).as_posix())] = path
    missing = list(code.problems.values())
    for wanted in settings.hand_in.files:
        name = wanted.replace("ACCOUNT", account)
        if found := find_hand_in(upload, wanted) or lookalike(upload, wanted, set(packed.values())):
            packed[name] = found
        else:
            missing.append(f"{name} is missing. Put it in this folder, and pack again.")

    folder = settings.hand_in.name.replace("ACCOUNT", account)
    with zipfile.ZipFile(
        root / f"{folder}.zip", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for name, path in packed.items():
            archive.write(root / path, f"{folder}/{name}")
            print(f"  {name}" + (f" (from {path})" if path != name else ""))
    print(f"Wrote {folder}.zip. Upload it to Gradescope.")
    for problem in missing:
        print(f"Note: {problem}", file=sys.stderr)
