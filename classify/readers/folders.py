"""Which files of a folder to read."""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from classify.errors import OptionError
from classify.files import PathLike

GAME_KEYS = frozenset({"payoffs", "a", "b", "cells", "edges"})

_PARTITION = re.compile(r"[^=]+=.*")
_PART = re.compile(r"part[-._]?\d.*\.parquet")
_NOTES = re.compile(r"(readme|licen[cs]e|copying|changelog|requirements)\b", re.IGNORECASE)
_ANSWERS = {"verdict", "outlook"}
_KEY = re.compile(r'"(\w+)"\s*:')


def search(
    paths: Iterable[PathLike], suffixes: Container[str]
) -> tuple[list[Path], list[tuple[Path, str]]]:
    """The files to read, and those skipped. A folder that is one Parquet table counts as a file."""
    found: list[tuple[Path, str]] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not os.path.exists(given):
            raise OptionError(f"there is no file or folder {os.fspath(given)!r}")
        named = not (path := Path(given)).is_dir() or _is_one_table(path)
        found += [(path, "")] if named else _walk(path, suffixes, set())
    return [path for path, reason in found if not reason], [each for each in found if each[1]]


def _walk(folder: Path, suffixes: Container[str], visited: set[Path]) -> Iterator[tuple[Path, str]]:
    if folder.resolve() in visited:
        yield folder, "a link to a folder that was already read"
        return
    visited.add(folder.resolve())
    try:
        children = sorted(folder.iterdir())
    except OSError:
        # Reading it reports the failure, as an error and not as a mere skip.
        yield folder, ""
        return
    for path in children:
        if path.name.startswith((".", "~$", "__MACOSX", "__pycache__")):
            continue
        if not os.path.isdir(path):
            yield path, _reason_to_skip(path, suffixes)
        elif _is_one_table(path):
            yield path, _reason_to_skip(parts_of(path)[0], suffixes)
        else:
            yield from _walk(path, suffixes, visited)


def _is_one_table(folder: Path) -> bool:
    """Whether a folder holds a Parquet table in parts, as pandas, Dask and Spark write it."""
    try:
        names = [name for name in os.listdir(folder) if not name.startswith((".", "_"))]
    except OSError:
        return False
    if folder.suffix.lower() != ".parquet" and not all(
        _PART.fullmatch(name) or (_PARTITION.fullmatch(name) and os.path.isdir(folder / name))
        for name in names
    ):
        return False
    parts = parts_of(folder)
    return bool(parts) and all(part.suffix.lower() == ".parquet" for part in parts)


def parts_of(path: Path) -> list[Path]:
    """The files behind a path from `find_files`: itself, or the parts of a Parquet folder."""
    if not path.is_dir():
        return [path]
    files = filter(Path.is_file, path.rglob("*"))
    parts = [file for file in files if not any(n[0] in "._" for n in file.relative_to(path).parts)]
    # part-2 comes before part-10.
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(20), str(part)))


def _reason_to_skip(path: Path, suffixes: Container[str]) -> str:
    suffix = path.suffix.lower()
    if _NOTES.match(path.name) and suffix in ("", ".txt", ".md", ".rst"):
        return "notes, not a game"
    if suffix in (".log", ".pgn"):
        return "a log; to read it as matches, name it"
    if suffix not in suffixes:
        return "not a game format"
    if os.path.exists(path) and not os.path.isfile(path):
        return "not a regular file"
    try:
        return _reason_in_content(path, suffix)
    except (OSError, ValueError, RecursionError):
        return ""  # The reader will say what is wrong with it.


def _reason_in_content(path: Path, suffix: str) -> str:
    with path.open("rb") as stream:
        # The ASCII among the first bytes is all that tells a game from our own output.
        head = stream.read(2**14).decode("ascii", "ignore").replace("\0", "")
    keys = set(re.findall(r"\w+", head.partition("\n")[0]) if suffix in (".csv", ".tsv") else ())
    if suffix == ".parquet":
        import pyarrow.parquet

        keys = set(pyarrow.parquet.read_schema(path).names)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        keys = set(_KEY.findall(head))
        # A large certificate's proofs come after its game, beyond the head.
        if "format" in keys and keys & {"proofs", "game"}:
            return "a certificate"
        foreign = not {key.lower() for key in keys} & {*GAME_KEYS, "games", "name", "title"}
        if foreign and not keys & _ANSWERS and isinstance(json.loads(head), dict):
            return "JSON that holds no game"
    elif suffix == ".txt" and head.strip() and not re.search(r"\d", head):
        return "text with no numbers"
    return "a table of results" if "game_name" in keys and keys & _ANSWERS else ""
