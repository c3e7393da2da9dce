"""Seeded fuzzing of the readers, and hostile files under a memory cap."""

import io
import os
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from formats_support import FLOATS, exactly, heard, payoffs, saved
from readers.test_datasets import LONG
from readers.test_grids import SAVED
from readers.test_text import SAMPLES
from readers.test_workbooks import WORKBOOKS, sheet_of, workbook

from classify import generate
from classify.games.stack import Stack, Unreadable
from classify.readers.kinds import KINDS
from classify.readers.writing import write_generated

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "100"))
SCRAPS = [
    *(bytes([byte]) for byte in b'"{}[](),;|\t\n\r -+./%#\\:e019\0\xff'),
    *b"nan 1e999999999 99999999999999999999 null true 1/0 s1 u1 game sep=; \xef\xbb\xbf".split(),
    *(word.encode() for word in ("−", "²", "٣", "\u2028", "\u00a0", "9" * 5000, "\n\n", "[]")),
]


def mutated(content, draw):
    for _ in range(draw.choice([1, 1, 2, 5])):
        start = draw.randrange(len(content) + 1)
        stop = start + draw.choice([0, 0, 1, 1, 1, 3, 20, len(content)])
        scrap = draw.choice(
            [b"", content[start:stop] * 2, draw.randbytes(1), *draw.sample(SCRAPS, 5)]
        )
        content = content[:start] + scrap + content[stop:]
    return content


def check_damage(folder, name, content):
    """Whatever a file holds, it gives games or messages that name it."""
    draw = random.Random(name)
    for _ in range(ROUNDS):
        path = saved(folder, name, mutated(content, draw))
        kind = draw.choice([None, *KINDS])
        unmet = draw.choice([None, "drop", "ratings"]) if kind in KINDS[-3:] else None
        entries, _ = heard(path, kind, unmet=unmet)
        assert entries
        for entry in entries:
            if isinstance(entry, Unreadable):
                assert entry.error.startswith(f"{path}: ") and len(entry.error) < 1000
            elif isinstance(entry, Stack):
                assert entry.payoffs.dtype.kind in "biuf"
            else:
                assert min(entry.shape) >= 1


TEXTS = {
    **SAMPLES,
    **{f"{form}.csv": content for form, content in SAVED.items()},
    "long.csv": LONG,
    "log.csv": "white,black,result\nash,elm,1-0\nelm,oak,1/2\noak,ash,0\n",
    "rates.csv": ",ash,elm,oak,Notes\nash,*,60%,30%,new\nelm,,*,55%\noak,,,*\n",
    "counts.csv": ",ash,elm,oak\nash,-,14-6,3-9-4\nelm,6-14,-,2-1\noak,9-3-4,1-2,-\n",
    "counted.csv": ",ash,elm\nash,,60% (120)\nelm,40% (120),\n",
    "log.json": '[{"a": "ash", "b": "elm", "score": "2-1"}, {"a": "elm", "b": "ash"}]',
    "log.pgn": '[White "ash"]\n[Black "elm"]\n[Result "1-0"]\n\n1. e4 {a note} e5 1-0\n',
    "triangle.csv": ",0.6,0.3\n,,0.55\n,,\n",
    "pairs.csv": ',L,R\nU,"3, 3",(0, 5)\nD,"5, 0","1, 1"\n',
    "league.txt": "  a b c\na - 1 2\nb -1 - 3\nc -2 -3 -\n",
    "two.csv": "A\n,L,R\nU,1,2\nD,3,4\n\nB\n,L,R\nU,5,6\nD,7,8\n",
    "edges.jsonl": '{"edges": [{"players": [0, 1], "A": [[1]], "B": [[2]]}]}\n'
    '{"A": [[1, 2]], "labels": [["a"], [1, 2]]}\n',
}


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text(tmp_path, name):
    check_damage(tmp_path, name, TEXTS[name].encode())


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".parquet", ".xlsx"])
def test_damaged_binary_files(tmp_path, suffix):
    path = workbook(tmp_path, A=sheet_of(FLOATS[0])).with_suffix(suffix)
    if suffix != ".xlsx":
        write_generated(generate("integer", (1, 2), count=2), path)
    check_damage(tmp_path, path.name, path.read_bytes())


@pytest.mark.parametrize("name", ["rates.xls", "rates.ods"])
def test_damaged_workbooks(tmp_path, name):
    check_damage(tmp_path, name, (WORKBOOKS / name).read_bytes())


def test_large_and_small_long_tables_agree(tmp_path):
    def outcome(content):
        found = []
        for entry in heard(saved(tmp_path, "g.csv", content), encoding="utf-8")[0]:
            for each in map(entry.game, range(len(entry))) if isinstance(entry, Stack) else [entry]:
                found.append((each.name, None if isinstance(each, Unreadable) else payoffs(each)))
        return found

    draw = random.Random(0)
    header, _, lines = (LONG + "a,1,0,1,2.5\na,2,0,3,4\nb,1,2,0.5,6\n").encode().partition(b"\n")
    for _ in range(ROUNDS // 2):
        damaged = mutated(lines, draw)
        small, large = (b"\nz,%d,1,1,1%s" % (n, b" " * n) for n in (1, 10**5))
        assert outcome(header + small * 6 + b"\n" + damaged) == outcome(
            header + large * 6 + b"\n" + damaged
        ), damaged


def random_table(draw):
    """A matrix, its text in a random style, and whether that style leaves no room for doubt."""
    height, width = draw.randint(1, 4), draw.randint(1, 4)
    delimiter = draw.choice(",;\t| ")
    # One column with decimal commas is also a sound table of two columns.
    mark = "." if delimiter == "," or width == 1 else draw.choice(".,")
    places, least = draw.choice([0, 0, 1, 2, 3]), draw.choice([0, -9, -2000])
    values = [[f"{draw.uniform(least, 9):.{places}f}" for _ in range(width)] for _ in range(height)]
    rows = [[value.replace(".", mark) for value in row] for row in values]

    def names(count):
        pool = draw.choice(
            [["up", "NA", "x1", "b"], "1234", "0123", ["10", "20", "35", "50"], "abcd"]
        )
        return list(pool[:count])

    side, top = (names(count) if draw.random() < 0.6 else None for count in (height, width))
    if side:
        rows = [[name, *row] for name, row in zip(side, rows, strict=True)]
    if top:
        rows.insert(0, [draw.choice(["", "strategy", "p"])] * bool(side) + top)
    lines = [(delimiter + " " * draw.randrange(2)).join(row) for row in rows]
    if draw.random() < 0.3:
        lines.insert(draw.randrange(len(lines)), "")
    if draw.random() < 0.3:
        lines[:0] = [draw.choice(["Payoffs", "Our table of payoffs for 2024", "# note"]), ""]
    worded = [bool(labels) and labels[0].isalpha() for labels in (side, top)]
    # With no word at all, nothing can tell labels from payoffs.
    if (side or top) and not any(worded) and not (side and top):
        return random_table(draw)
    plain = min(height, width) > 1 and (all(worded) or not (side or top)) and places != 3
    # A label that the other player lacks, among shared ones, marks a summary.
    plain &= not (side and top and side[0] == top[0] == "up" and height != width)
    # A blank line in the middle may part A from B.
    plain &= not (height == 4 and lines[-3:-2] == [""])
    return values, "\n".join(lines), plain and delimiter != " "


def test_a_random_table_is_read_rightly_or_doubted(tmp_path):
    draw, wrong, refused = random.Random(0), [], []
    for _ in range(15 * ROUNDS):
        values, content, plain = random_table(draw)
        (entry,), _ = heard(saved(tmp_path, "g.csv", content), "potential")
        right = not isinstance(entry, Unreadable) and payoffs(entry)[0] == exactly(values)
        # Nobody means a game in which a player has one strategy.
        if not right and not isinstance(entry, Unreadable) and min(np.shape(values)) > 1:
            wrong.append(content)
        if plain and not right:
            refused.append(content)
    assert wrong == []
    assert refused == []


def npy_header(shape):
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


HOSTILE = {
    "wide.nfg": ('NFG 1 R "" { "" "" } { 1000000 1000000 } 1 2', "the limit is 5,000"),
    "many.nfg": ('NFG 1 R "" { "" "" "" "" } { 1000 1000 1000 1000 } 1', "the limit is 67,108,864"),
    "unmet.nfg": ('NFG 1 R "" { "" "" } { 5000 5000 } { } 0', "found 1"),
    "power.nfg": ('NFG 1 R "" { "" "" } { 1 1 } 1e999999999 1', "out of range"),
    "nested.nfg": ('NFG 1 R "" { "" "" } ' + "{ " * 10**6, "expected"),
    "players.gam": ("1000000000000 2 2", "2 to 30 players"),
    "wide.gam": ("2 1000000 1000000 1", "the limit is"),
    "wide.game": ("[1000000 1000000] : [ 1 2 ]", "the limit is"),
    "far.game": ("[999999999999999999 1] : [ 1 2 ]", "the limit is"),
    "unmet.game": ("[5000 5000] : [ 1 2 ]", "is missing"),
    "wide.txt": ("1000000 1000000\n\n1 2", "the limit is"),
    "power.csv": ("1,2\n3,1e999999999", "out of range"),
    "digits.csv": ("1,2\n3," + "7" * 10**5, "more than 1,000 digits"),
    "brackets.txt": ("1 2\n3 " + "(" * 10**5, "is not a number"),
    "blanks.csv": ("1,2\n3,4" + " " * 10**5 + "x", "is not a number"),
    "sparse.csv": (
        "s1,s2,s3,u1,u2,u3\n" + "".join(f"{i},{i},{i},1,1,1\n" for i in range(5000)),
        "the limit is",
    ),
    "power.json": ('{"A": [[1e999999999]], "B": [[1]]}', "out of range"),
    "digits.json": ('{"A": [[' + "7" * 10**6 + ']], "B": [[1]]}', "more than 1,000 digits"),
    "nested.json": ("[" * 10**6, "nested too deeply"),
    "closed.json": ('{"payoffs": ' + "[" * 500 + "1" + "]" * 500 + "}", "nested too deeply"),
    "nested.jsonl": ('{"A":' * 10**5, "nested too deeply"),
    "wide.npy": (npy_header((2, 10**6, 10**6)), "but there are 0"),
    "header.npy": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "header cannot be read"),
}
CAPPED = """
import resource, sys
from classify.readers.loading import read_entries
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    (entry,) = read_entries(path)
    print(entry.error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_hostile_files_are_refused_under_a_memory_cap(tmp_path):
    cases = {saved(tmp_path, name, content): why for name, (content, why) in HOSTILE.items()}
    with zipfile.ZipFile(tmp_path / "wide.npz", "w") as archive:
        archive.writestr("games.npy", npy_header((10**12, 2, 5, 5)))
    cases[tmp_path / "wide.npz"] = "but there are 0"
    cases[workbook(tmp_path, A=[[1, 2], *[[]] * 4998, {"XFD": 3}])] = "stray cell"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", CAPPED, *cases], env=environment)
    for why, message in zip(cases.values(), output.decode().splitlines(), strict=True):
        assert why in message
