"""Prove whether learning in a game is chaotic, and forecast where it ends.

The names in `__all__` are the public API. Each is imported at its first use, because the
libraries behind them take seconds to load.
"""

from lazy_loader import attach_stub as _attach_stub

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = _attach_stub(__name__, __file__)
