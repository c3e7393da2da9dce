"""How many games a file holds, where that is quick to see. Only progress bars rely on it."""

import zipfile
from pathlib import Path
from typing import IO

from classify.readers.arrays import could_be_game
from classify.readers.npy import StoredArray


def likely_games(path: Path) -> int | None:
    suffix = path.suffix.lower()
    if suffix in (".nfg", ".gam", ".game"):
        return 1
    if suffix not in (".npy", ".npz", ".jsonl", ".ndjson") or not path.is_file():
        return None
    try:
        with path.open("rb") as stream:
            if suffix == ".npy":
                return _in_array(stream, path.stat().st_size)
            if suffix != ".npz":
                return sum(not line.isspace() for line in stream)
            archive = zipfile.ZipFile(stream)
            largest = max(archive.infolist(), key=lambda member: member.file_size)
            return _in_array(archive.open(largest), largest.file_size)
    except Exception:  # The reader will say what is wrong with the file.
        return None


def _in_array(stream: IO[bytes], size: int) -> int:
    shape = StoredArray(stream, size).shape
    return 1 if len(shape) < 3 or could_be_game(shape) else int(shape[0])
