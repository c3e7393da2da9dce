"""Prove whether MWU, optimistic MWU or FTRL is Lyapunov chaotic in a game.

The names in `__all__` are the public API. Each is imported at its first use, because the
libraries behind them take seconds to load.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "errors": "CertificateError ClassifyError ClassifyWarning InputError OptionError",
    "games.game": "Game",
    "games.graphical": "GraphicalGame",
    "games.generators": "generate",
    "games.decomposition": "decompose find_potential",
    "games.volume": "local_game volume_rate",
    "formats.reading": "load",
    "formats.adapters": "as_game",
    "criteria.verdicts": "Verdict",
    "criteria.distance": "trivial_distance",
    "criteria.domination": "dominates",
    "certificates.certificate": "Certificate",
    "certificates.verification": "verify",
    "result": "Result",
    "single": "certify",
    "batch.tables": "certify_many",
    "batch.streaming": "certify_to",
    "worth.threshold": "critical_delta",
    "worth.leaving": "escape",
    "worth.noise": "resample",
    "measure.estimation": "estimate_measure",
    "reporting.explanation": "explain",
    "dynamics.simulation": "simulate simulate_many",
    "dynamics.run": "Run",
    "dynamics.confirmation": "Confirmation confirm",
    "reporting.time_plots": "plot_divergence plot_exponents plot_log_volume plot_strategies",
    "reporting.orbit_plots": "plot_cloud plot_orbit",
    "reporting.sign_map": "plot_sign_map",
    "reporting.overview": "overview_figure",
    "reporting.figures": "save_figure",
    "dynamics.divergence": "precision_drift twin_distance",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'classify' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"classify.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
