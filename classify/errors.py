"""The package's exceptions, and the checks on simple arguments that raise them."""

from collections.abc import Collection
from numbers import Integral


class ClassifyError(Exception):
    """The base of every error that the package raises on purpose, such as a solver's failure."""


class InputError(ClassifyError, ValueError):
    """A game, or the file that holds it, cannot be used. The message says where and why."""


class OptionError(InputError):
    """An argument such as δ, a solver's name or an output path cannot be used."""


class CertificateError(InputError):
    """A certificate does not prove what it claims."""


class ClassifyWarning(UserWarning):
    """Something was assumed or skipped that the user should know of."""


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` names, in any letter case."""
    word = str(value).strip().lower()
    if word not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
    return word


def whole_number(name: str, value: object, least: int = 0, most: int | None = None) -> int:
    """`value` as an int from `least` to `most`. A whole float such as 1e6 counts."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number of at least {least}; got {value!r}")
    if most is not None and int(value) > most:
        raise OptionError(f"{name} must be at most {most:,}; got {value!r}")
    return int(value)
