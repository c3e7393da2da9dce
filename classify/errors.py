"""The exceptions and warnings that the package raises on purpose."""


class ClassifyError(Exception):
    """The base of every error that the package raises on purpose."""


class InputError(ClassifyError, ValueError):
    """A game, or the file that holds it, cannot be used. The message says where and why."""


class OptionError(InputError):
    """An argument such as δ, a solver's name or an output path cannot be used."""


class CertificateError(InputError):
    """A certificate does not prove what it claims."""


class ClassifyWarning(UserWarning):
    """Something was assumed or skipped that the user should know of."""
