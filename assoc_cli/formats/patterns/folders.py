"""Which of a folder's files hold patterns, and of which class."""

import re
from pathlib import Path
from statistics import mode

from ...errors import AssocError, listed
from .code import SCRIPTS
from .parse import SUFFIXES, is_image

_CLUTTER = re.compile(r"\.|__|~\$|readme\b|thumbs\.db$|desktop\.ini$", re.IGNORECASE)
_PROJECT_NAME = re.compile(
    r"(?:licen[cs]e|makefile|labels?|config)(?:\..*)?|(?:requirements.*|cmakelists)\.txt|weights\.npz",
    re.IGNORECASE,
)
_PROJECT_SUFFIX = re.compile(
    r"\.(?:ipynb|pyc|sh|bat|md|toml|cfg|ini|log|html|pdf|docx?|xcf|psd|zip|exe|sln|\w*proj)"
)


def pattern_files(folder: Path, notes: list[str]) -> list[tuple[Path, str | None]]:
    """List the files to read, each with its class.

    If the patterns lie in subfolders, each subfolder is a class. Otherwise the class is None.
    """
    entries, own = _entries(folder), _files(folder)
    subfolders = [path for path in entries if path.is_dir()]
    found: dict[Path, str | None] = {file: sub.name for sub in subfolders for file in _files(sub)}
    # A list of labels or a description may lie beside the classes.
    usual = mode([file.suffix for file in found] or [""])
    is_beside = subfolders[1:] and all(file.suffix != usual for file in own)
    if found and (not own or is_beside):
        found = {f: name for f, name in found.items() if _is_alike(f.suffix, usual)}
        entries = [e for path in entries for e in (_entries(path) if path.is_dir() else [path])]
    else:
        found = dict.fromkeys(own)
    skipped = listed(str(path.relative_to(folder)) for path in entries if path not in found)
    if not found:
        fix = f"Name one of {skipped} in it." if skipped else "Name a pattern file."
        raise AssocError(f"{folder}: there is no pattern file in it or in its subfolders. {fix}")
    if skipped:
        notes.append(f"{folder}: skipped {skipped}.")
    return [*found.items()]


def _is_alike(suffix: str, usual: str) -> bool:
    """Tell whether a file belongs in a class. Where most are images, only images do."""
    return is_image(suffix.lower()) or not is_image(usual.lower())


def _files(folder: Path) -> list[Path]:
    """List the folder's own files that may hold patterns."""
    files = [p for p in _entries(folder) if p.is_file() and not _is_project_file(p)]
    suffixes = {path.suffix.lower() for path in files}
    # Beside images, a file of an unknown kind is more likely an editor's than a drawing.
    images = set(filter(is_image, suffixes))
    wanted = images | SUFFIXES if images else suffixes - {*SCRIPTS}
    return [path for path in files if path.suffix.lower() in wanted]


def _is_project_file(path: Path) -> bool:
    """Tell a licence, a log or the like. An image is a pattern whatever its name."""
    suffix = path.suffix.lower()
    is_named_so = _PROJECT_NAME.fullmatch(path.name) and not is_image(suffix)
    return bool(is_named_so or _PROJECT_SUFFIX.fullmatch(suffix))


def _entries(folder: Path) -> list[Path]:
    """List what is visible in a folder, with 2.txt before 10.txt."""

    def natural(path: Path) -> tuple[list[str | int], str]:
        parts = re.split(r"(\d+)", path.stem.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name

    try:
        return sorted((p for p in folder.iterdir() if not _CLUTTER.match(p.name)), key=natural)
    except OSError as error:
        raise AssocError(f"Cannot read {folder}: {error.strerror}.") from error
