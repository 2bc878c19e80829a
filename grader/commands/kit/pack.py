"""Packs a student's hand-in, and tries it in a clean folder. Runs in the kit: `python pack.py`."""

import argparse
import io
import posixpath
import re
import shutil
import sys
import tempfile
import textwrap
import unicodedata
import zipfile
from pathlib import Path

from grader.assignment.kit_folder import CHECKS, TOOLS, Kit
from grader.commands.kit.folder import work_in
from grader.commands.kit.record import Record, run_kit
from grader.files import is_replaceable, write_atomically, write_output
from grader.submission.choose import Code, is_code, plain_name
from grader.submission.hand_in import find_hand_in, imported_helpers, lookalike
from grader.submission.notebook import code_text
from grader.submission.upload import Upload, read_upload

OUTPUTS = (".png", ".jpg", ".svg", ".pdf", ".zip")  # code that names such a file mostly writes it


def main(root: Path) -> None:
    kit = Kit.read(root)
    hand_in = kit.settings.hand_in
    parser = argparse.ArgumentParser(description="Pack your work into the zip that you upload.")
    if any("ACCOUNT" in name for name in [hand_in.name, *hand_in.files]):
        parser.add_argument("account", help="your account name, such as jdoe3")
    account = getattr(parser.parse_args(), "account", "none")
    if not re.fullmatch(r"[\w.-]+", account):
        parser.error("an account name has only letters, digits, '.', '-' and '_'")
    out = root / f"{hand_in.name.replace('ACCOUNT', account)}.zip"
    if not is_replaceable(out):
        sys.exit(f"{out.name} is not the file that pack.py wrote. Move it away, and pack again.")

    print("Running the checks, to see which of your files they need...", flush=True)
    at_home = run_kit(root, "-q")
    packed, missing = _contents(root, kit, account, at_home.all_opened)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in packed.items():
            archive.write(_on_disk(root, path), f"{out.stem}/{name}")
            print(f"  {name}" + (f" (from {path})" if path != name else ""))
    write_output(out, content.getvalue())
    for problem in missing:
        print(f"Note: {problem}", file=sys.stderr)
    if loss := _loss(at_home, _in_a_clean_folder(root, kit, out)):
        sys.exit(f"Wrote {out.name}, but {loss}")
    print(f"Wrote {out.name}. In a clean folder it scores {at_home.score:g}, as it does here.")
    if at_home.follow_through:
        print(at_home.follow_through)
    print("Upload it to Gradescope.")


def _contents(
    root: Path, kit: Kit, account: str, opened: set[str]
) -> tuple[dict[str, str], list[str]]:
    """The path of each file to pack, by its name in the zip; and notes on what is missing."""
    upload, code = work_in(root, kit)
    packed = {
        file.rpartition(".")[0] + Path(plain_name(path)).suffix.lower(): path
        for file, path in code.chosen.items()
    }
    untouched = kit.untouched(root)
    for path in _needed(upload, code, opened):
        if path not in untouched and path not in code.chosen.values():
            name = unicodedata.normalize("NFC", path.removeprefix(f"{code.folder}/"))
            plain = posixpath.join(posixpath.dirname(name), plain_name(name))
            packed.setdefault(plain if is_code(path) else name, path)
    missing = list(code.problems.values())
    for wanted in kit.settings.hand_in.files:
        name = wanted.replace("ACCOUNT", account)
        taken = {*packed.values(), *untouched}
        if found := find_hand_in(upload, wanted) or lookalike(upload, wanted, taken):
            packed[name] = found
        else:
            missing.append(f"{name} is missing. Put it in this folder, and pack again.")
    return packed, missing


def _needed(upload: Upload, code: Code, opened: set[str]) -> list[str]:
    """What the run has opened, and what the code imports or names, for hidden checks' sake."""
    opened = {posixpath.join(folder, file) for file in opened for folder in ("", code.folder)}
    paths = sorted({*upload.paths, *code.files})
    needed = [*imported_helpers(code), *(path for path in paths if path in opened)]
    sources = [path for path in [*code.chosen.values(), *needed] if is_code(path)]
    text = "\n".join(code_text(code.files.get(path, b"")) for path in sources)
    quoted = set(re.findall(r"""[^"'/\\\n]+(?=["'])""", text))
    named = [path for path in upload.files if posixpath.basename(path) in quoted]
    return needed + [path for path in named if not path.lower().endswith(OUTPUTS)]


def _on_disk(root: Path, path: str) -> Path:
    """The accents in a name may be composed or apart."""
    spellings = [path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))]
    return next(root / each for each in spellings if (root / each).exists())


def _in_a_clean_folder(root: Path, kit: Kit, packed: Path) -> Record:
    """The zip is read as grading reads it, so a file that is too large is missing here too."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        clean = Path(folder).resolve()
        shutil.copytree(root / CHECKS, clean / CHECKS, ignore=shutil.ignore_patterns("*.pyc"))
        given = [*kit.untouched(root), *(file for file in TOOLS if (root / file).exists())]
        files = {file: (root / file).read_bytes() for file in given}
        files |= {p.partition("/")[2]: data for p, data in read_upload(packed).files.items()}
        for file, content in files.items():
            write_atomically(clean / file, content)
        return run_kit(clean, "-q", "--as-graded")


def _loss(at_home: Record, clean: Record) -> str:
    if not (at_home.is_finished and clean.is_finished):
        output = (clean if at_home.is_finished else at_home).output
        return f"the checks could not be run on it, so it may score nothing:\n{output[-2000:]}"
    lost = [
        mark
        for check, mark in clean.marks.items()
        if mark.points < at_home.marks[check].points and mark.cause != "speed"  # which is noise
    ]
    if not lost:
        return ""
    return (
        f"it scores less than this folder: {clean.score:g}, not {at_home.score:g}.\n"
        f'In a clean folder, "{lost[0].title}" fails:\n{textwrap.indent(lost[0].message, "  ")}\n'
        "Mend that, and pack again."
    )
