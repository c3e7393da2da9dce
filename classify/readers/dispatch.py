"""Choosing a file's reader, by its suffix and its first lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from classify.errors import InputError
from classify.readers.arrays import read_npy, read_npz
from classify.readers.folders import JSON_LINES, WORKBOOKS, parts_of
from classify.readers.grid.table import read_grid
from classify.readers.json_games import read_json, read_json_lines
from classify.readers.long.files import find_text_header, read_long_text, read_parquet
from classify.readers.matrices import Item
from classify.readers.options import Request
from classify.readers.programs.gametracer import read_gametracer
from classify.readers.programs.gamut import is_gamut, read_gamut
from classify.readers.programs.lrsnash import read_lrsnash
from classify.readers.programs.nfg import is_nfg, read_nfg
from classify.readers.text.cells import split_table
from classify.readers.text.files import TextFile
from classify.readers.workbook.games import read_workbook

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[\[{])')
_INDENTED_JSON = re.compile(r"\s*+[\[{] *\n")


def read_items(path: Path, request: Request) -> Iterator[Item]:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return read_npy(path, request)
    if suffix == ".npz":
        return read_npz(path, request)
    if suffix == ".parquet" or path.is_dir():
        return read_parquet(path, parts_of(path), request)
    if suffix in WORKBOOKS:
        return read_workbook(path, request)
    return _text_items(path, suffix, request)


def _text_items(path: Path, suffix: str, request: Request) -> Iterator[Item]:
    file = TextFile(path, request.options.encoding)
    if file.encoding == "cp1252" and not request.options.encoding:
        request.warn(
            "is read as Windows-1252, which is a guess; if its names look wrong, give its "
            "encoding with --encoding"
        )
    head = file.head
    if suffix == ".efg" or head.startswith("EFG "):
        raise InputError("is a game in extensive form; export its strategic form as .nfg")
    if suffix in JSON_LINES and not _INDENTED_JSON.match(head):
        yield from read_json_lines(file, request)
    elif suffix in (".json", *JSON_LINES) or _JSON_START.match(head):
        yield from read_json(file.read(), request)
    elif suffix == ".nfg" or is_nfg(head):
        yield read_nfg(file.read())
    elif is_gamut(head):
        yield read_gamut(file.read())
    elif suffix == ".gam":
        yield read_gametracer(file.read())
    elif header := find_text_header(head, request):
        yield from read_long_text(file, *header, request)
    else:
        text = file.read()
        game = None if suffix in (".csv", ".tsv") else read_lrsnash(text, request)
        yield game or read_grid(split_table(text), request)
