"""The sandboxed Jinja environment in which every template runs, a team's own included."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import ChoiceLoader, FunctionLoader, PackageLoader, PrefixLoader, StrictUndefined, select_autoescape
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from evalreport.report import numbers
from evalreport.results import Slice


class Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Records give their data only: their methods lead to reading and writing files, and to unpickling.
        machinery = isinstance(obj, BaseModel) and (callable(value) or attr in vars(BaseModel))
        return not machinery and super().is_safe_attribute(obj, attr, value)


def environment(overrides: Mapping[str, str] | None = None) -> Sandbox:
    """The built-in templates under any of the same name in `overrides`, which reach them as `default/NAME`."""
    built_in = PackageLoader("evalreport")
    sources = overrides or {}
    # The name is given as the file's, so that a traceback shows it.
    own = FunctionLoader(lambda name: (sources[name], name, None) if name in sources else None)
    sandbox = Sandbox(
        loader=ChoiceLoader([own, built_in, PrefixLoader({"default": built_in})]),
        autoescape=select_autoescape(("html", "xml", "svg")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Each template runs once or twice, so folding its constants costs more than it saves.
        optimized=False,
    )
    sandbox.filters.update(
        amount=numbers.format_count,
        rate=numbers.format_rate,
        plain_digits=numbers.digits_for_numbers,
        share=numbers.format_share,
        p_value=numbers.format_p,
        threshold=numbers.format_threshold,
        digits=numbers.digits_for,
        difference_digits=numbers.digits_for_differences,
        estimate=numbers.format_estimate,
        breakable=breakable,
        counted=counted,
        listed=listed,
        heading=heading,
        sentence=sentence,
        slice_name=slice_name,
    )
    return sandbox


def breakable(name: str) -> Markup:
    """A long name with a place to wrap, after the separator nearest to its middle."""
    joints = [joint.end() for joint in re.finditer(r"[_./]", name)] if len(name) > 24 else []
    middle = min(joints, key=lambda joint: abs(2 * joint - len(name)), default=0)
    return Markup("<wbr>").join(filter(None, (name[:middle], name[middle:])))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{numbers.format_count(count)} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], limit: int = 6) -> str:
    """`a, b and c`, or the first few and how many more."""
    names = list(items)
    if len(names) > limit + 1:
        names = [*names[:limit], f"{len(names) - limit:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def heading(label: str) -> str:
    """Unlike `capitalize`, this leaves `macro F1` its capital."""
    return label[:1].upper() + label[1:]


def sentence(note: str) -> str:
    return heading(note) + ("" if note.endswith(".") else ".")


def slice_name(values: Slice) -> str:
    return ", ".join(f"{column}: {value}" for column, value in values.items())
