"""Everything that a user's program can lean on, as plain data.

At a release, run this file and keep its output as tests/stored/VERSION/interface.json.
"""

import inspect
import json

import typer

import classify
from classify.cli.main import app

BUILT_IN_BASES = ("ValueError", "UserWarning", "Exception", "str")


def arguments(function):
    """Each argument's name, kind and default, in order."""
    return [
        [name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for name, each in inspect.signature(function).parameters.items()
    ]


def attributes(value):
    """The public attributes, with the arguments of those that are this package's methods."""
    found = {}
    for name in dir(value):
        if not name.startswith("_") and not hasattr(str, name):
            member = getattr(value, name)
            ours = inspect.ismethod(member) and member.__module__.startswith("classify")
            found[name] = arguments(member) if ours else None
    return found


def answers():
    """One of each kind of object that the public functions give."""
    game = classify.Game.zero_sum([[1, -1, 0], [-1, 1, 2]])
    result, run = classify.certify(game), classify.simulate(game, steps=3)
    confirmation = classify.confirm(result)
    return {
        "Game": game,
        "GraphicalGame": classify.GraphicalGame({(0, 1): game}),
        "Result": result,
        "Verdict": classify.Verdict,
        "Certificate": result.certificate,
        "Run": run,
        "Confirmation": confirmation,
        "probe": confirmation.probes[0],
        "twin_distance": classify.twin_distance(run),
        "generate": classify.generate("gaussian", (2, 3)),
        "decompose": classify.decompose(game),
        "dominates": classify.dominates(*game.payoffs),
        "trivial_distance": classify.trivial_distance(game.payoffs[0]),
        "critical_delta": classify.critical_delta(game),
        "escape": classify.escape(game),
        "estimate_measure": classify.estimate_measure((2, 2)),
        "Forecast": classify.forecast(game, starts=1, steps=10),
        "Outlook": classify.Outlook,
        "Behaviour": classify.Behaviour,
        "critical_margin": classify.critical_margin(game),
    }


def flags(command):
    return {
        flag: {"default": str(each.default), "switch": bool(getattr(each, "is_flag", False))}
        for each in command.params
        for flag in [*each.opts, *each.secondary_opts]
    }


def describe():
    public = {name: getattr(classify, name) for name in classify.__all__}
    known = {*public, *BUILT_IN_BASES}
    built_by_users = {"Game", "GraphicalGame"}
    found, command = answers(), typer.main.get_command(app)
    return {
        "bases": {
            name: [base.__name__ for base in value.__mro__ if base.__name__ in known]
            for name, value in public.items()
            if inspect.isclass(value)
        },
        "arguments": {
            name: arguments(value)
            for name, value in public.items()
            if inspect.isfunction(value) or name in built_by_users
        },
        "attributes": {name: attributes(value) for name, value in found.items()},
        "columns": {
            "certify_many": list(classify.certify_many([found["Game"]]).columns),
            "Run.to_frame": list(found["Run"].to_frame().columns),
            "forecast_many": list(classify.forecast_many([found["Game"]], starts=0).columns),
            "sweep": list(classify.sweep(found["Game"], {"step": [0.1, 0.2]}, starts=0).columns),
            "Forecast.orbits": list(found["Forecast"].orbits.columns),
        },
        "flags": {"": flags(command)}
        | {name: flags(sub) for name, sub in command.commands.items()},
    }


if __name__ == "__main__":
    print(json.dumps(describe(), ensure_ascii=False))
