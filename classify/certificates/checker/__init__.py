"""A checker for chaos-classify certificates.

This folder stands alone: it needs only Python's standard library, uses no binary floating point,
and searches for nothing. Copy it anywhere and run `python checker FILE...`.

Each claim has its own file, and docs/certificates.md specifies the formats.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .outlook_proofs import check_outlook
from .reading import Game, Refusal, field, require
from .shadowing_proofs import check_horseshoe
from .verdict_proofs import check_verdict

# Each format without its version. A claim's own check knows which versions there are.
_CLAIMS = {
    "chaos-classify-certificate": check_verdict,
    "chaos-classify-outlook": check_outlook,
    "chaos-classify-horseshoe": check_horseshoe,
}


def check(certificate: Any) -> Game:
    """Check one parsed certificate and return its game, or raise Refusal with the reason."""
    require(isinstance(certificate, dict), "a certificate must be a JSON object")
    claim = str(field(certificate, "format")).partition("/")[0]
    require(claim in _CLAIMS, f"the format is none of {', '.join(_CLAIMS)}")
    return _CLAIMS[claim](certificate)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    require(len(record) == len(pairs), "a key is repeated")
    return record


def _no_float(text: str) -> None:
    raise Refusal(f"{text[:40]} is not an exact number in a string")


def parse(text: str) -> Iterator[Any]:
    """The JSON values in a text: one, or several one after another."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats, parse_float=_no_float, parse_constant=_no_float
    )
    require(text.strip(), "there is no certificate: the text is empty")
    place, visible = 0, re.compile(r"\S")
    while start := visible.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise Refusal(f"not a certificate's JSON: {error}") from None
        yield value


def main(paths: Sequence[str]) -> int:
    status = 0 if paths else 2
    for path in paths:
        try:
            games = [check(each) for each in parse(Path(path).read_text("utf-8-sig"))]
            print(f"{path}: {len(games)} valid")
        except (ValueError, OSError) as error:
            print(f"{path}: REFUSED: {error}")
            status = 1
    return status
