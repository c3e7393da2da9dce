"""Checking certificates from Python."""

import json
import os
from collections.abc import Iterator
from typing import Any

from classify.certificates.checker import check, parse
from classify.certificates.checker.reading import Game, Refusal, read_game, require
from classify.errors import CertificateError
from classify.games.shapes import shape_text


def verify(certificate: Any, game: Any = None) -> bool:
    """Check the certificate of a verdict, an outlook or a horseshoe.

    The check shares no code with the search that found the proof. Its arithmetic is exact, or
    rounded outwards.

    Parameters
    ----------
    certificate : Certificate, str or dict
        The certificate, its JSON text, or that text parsed.
    game : Game, optional
        If given, the certificate must be about exactly these payoffs. Anything that `as_game`
        takes will do.

    Returns
    -------
    bool
        Always True. A certificate that fails raises `CertificateError`, with the reason.

    Examples
    --------
    >>> from classify import Game, certify
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> verify(certify(pennies).certificate, pennies)
    True
    """
    if certificate is None:
        raise CertificateError("there is no certificate: an undecided or unproven result has none")
    if hasattr(type(certificate), "certificate"):
        raise CertificateError("verify takes result.certificate, not the result")
    named = isinstance(certificate, str) and certificate[-6:].lower().endswith((".json", ".jsonl"))
    if named or isinstance(certificate, os.PathLike):
        raise CertificateError("verify takes a certificate's text, not a path: read the file first")
    _, proven = _checked(certificate)
    if game is not None and not _same_game(proven, game):
        raise CertificateError("the certificate is valid, but it is about another game")
    return True


def proven_claim(certificate: Any) -> str:
    """Check a certificate, and say in one line what it proves."""
    record, game = _checked(certificate)
    name = record["game"].get("name")
    shape = shape_text(game.shape) if "payoffs" in record["game"] else "graphical"
    claim = _verdict_claim(record) if "verdict" in record else _learning_claim(record)
    return f"{name if isinstance(name, str) else 'a game'} ({shape}) {', '.join(claim)}"


def _verdict_claim(record: dict[str, Any]) -> Iterator[str]:
    yield f"is {record['verdict']} at delta {record['delta']}"
    if record["regularizer"] != "entropy":
        yield f"regularizer {record['regularizer']}"
    if record["rate"] is not None:
        yield f"rate {record['rate']}"


def _learning_claim(record: dict[str, Any]) -> Iterator[str]:
    found = f"the outlook {record['outlook']}" if "outlook" in record else "a horseshoe"
    yield f"has {found} under {record['rule']}{' in self-play' if record.get('self_play') else ''}"
    if record.get("regularizer", "entropy") != "entropy":
        yield f"regularizer {record['regularizer']}"
    if record["memory_loss"] != "0":
        yield f"memory loss {record['memory_loss']}"
    if isinstance(record["step"], list):
        yield f"steps {' and '.join(record['step'])}"
    else:
        yield "at every step size" if record["step"] is None else f"step {record['step']}"
    if "outlook" not in record:
        yield f"entropy at least ln(2)/{sum(map(len, record['proofs'][0]['loops']))} a step"


def _checked(certificate: Any) -> tuple[Any, Game]:
    if hasattr(certificate, "to_json"):
        certificate = certificate.to_json()
    if isinstance(certificate, bytes):
        certificate = certificate.decode("utf-8-sig", "replace")
    try:
        record, *others = parse(certificate) if isinstance(certificate, str) else [certificate]
        require(not others, "the text holds several certificates: pass one line at a time")
        return record, check(record)
    except Refusal as refusal:
        raise CertificateError(str(refusal)) from None


def _same_game(proven: Game, game: Any) -> bool:
    from classify.certificates.certificate import game_record, to_text
    from classify.readers.adapters import as_game

    given = read_game(json.loads(to_text(game_record(as_game(game)))))
    return sorted(given.blocks) == sorted(proven.blocks)


def certificates_in(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Each certificate's text and first line: one a line, or one laid out over many lines."""
    empty = True
    for number, line in enumerate(lines, 1):
        if empty and line.strip() in ("{", "["):
            line += "".join(lines)
        if line.strip():
            empty = False
            yield number, line
    if empty:
        yield 1, ""
