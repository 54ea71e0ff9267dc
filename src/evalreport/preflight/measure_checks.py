"""Faults in a spec's own measures, and importing their functions."""

from collections.abc import Iterator
from dataclasses import replace

from evalreport.errors import Refusal
from evalreport.estimators.recipes import load_name
from evalreport.messages import phrase
from evalreport.metrics.catalog import is_built_in
from evalreport.preflight.fit import misfits, unused
from evalreport.spec.faults import Fault, named
from evalreport.spec.model import Spec


def check_measures(spec: Spec) -> Iterator[Fault]:
    for name, measure in spec.measures.items():
        at, given = ("measures", name), measure.model_fields_set
        yield from misfits(spec, measure, at)
        if is_built_in(name):
            yield Fault(at, f"The name {name!r} is taken by a built-in metric.", "Give the measure another.")
        if len(given & {"column", "costs", "function"}) != 1:
            yield Fault(at, f"{named(at)} needs exactly one of `column`, `costs` and `function`.", "Keep one.")
        elif measure.better is None and measure.costs is None:
            yield Fault(
                at, f"{named(at)} does not say which way is better.", "Add `better: higher` or `better: lower`."
            )
        for key, companion in (("quantile", "column"), ("takes", "function")):
            if key in given and companion not in given:
                yield Fault((*at, key), f"{named(at)} has `{key}` without `{companion}`.", f"Remove `{key}`.")
        if name not in spec.used_measures:
            yield unused(at, phrase("{key} is unused: neither `metrics` nor a gate names it.", key=named(at)))
        elif measure.column and spec.has_estimators:
            yield Fault(at, f"{named(at)} reads each model's file, and an `estimator` has none.", "Remove one.")
        elif measure.function and any(dataset.target is None for dataset in spec.datasets.values()):
            yield Fault(at, f"{named(at)} has a `function`, which needs the dataset's `target`.", "Use `column`.")


def with_functions(spec: Spec, allow_code: bool) -> Spec:
    """They are looked for among the installed modules, and then beside the spec."""
    functions = {}
    for name, measure in spec.used_measures.items():
        if path := measure.function:
            at = ("measures", name, "function")
            if not allow_code:
                message = f"The measure {name!r} would run the code of {path}."
                raise Refusal(spec.origin.problem(at, message, "If you trust the spec, pass --allow-code."))
            try:
                functions[name] = load_name(path, str(spec.origin.folder.resolve()))
            except Exception as error:
                message = f"{path}, the function of the measure {name!r}, can't be imported: {error!r}."
                remedy = "Name it as module.function. The module must be installed, or lie beside the spec."
                raise Refusal(spec.origin.problem(at, message, remedy)) from error
    return spec.model_copy(update={"origin": replace(spec.origin, functions=functions)})
