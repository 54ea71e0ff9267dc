"""The sandboxed Jinja environment in which every template runs, a team's own included."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import (
    ChoiceLoader,
    FunctionLoader,
    PackageLoader,
    PrefixLoader,
    StrictUndefined,
    pass_eval_context,
    select_autoescape,
)
from jinja2.nodes import EvalContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape
from pydantic import BaseModel

from evalreport import formatting
from evalreport.messages import Message, commas, plural, say, series, slice_name, worded
from evalreport.results import DIRECTIONS, Definition, compared_label

# Chinese punctuation holds its own space, so a template's line break after it must not become another. This mark,
# which is no character, tells those places from the ones inside a user's text.
_JOIN = "\ufffe"


class Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Records give their data only: their methods lead to reading and writing files, and to unpickling.
        machinery = isinstance(obj, BaseModel) and (callable(value) or attr in vars(BaseModel))
        return not machinery and super().is_safe_attribute(obj, attr, value)


def environment(overrides: Mapping[str, str] | None = None, prose: bool = False) -> Sandbox:
    """The built-in templates under any of the same name in `overrides`, which reach them as `default/NAME`.

    With `prose`, line breaks carry no meaning, and what is rendered must pass through `closed_up`.
    """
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
        finalize=_marked if prose else worded,
    )
    sandbox.globals.update(_=_translate, plural=_translate_plural)
    sandbox.filters.update(
        amount=formatting.format_count,
        rate=formatting.format_rate,
        plain_digits=formatting.digits_for_numbers,
        share=formatting.format_share,
        p_value=formatting.format_p,
        threshold=formatting.format_threshold,
        digits=formatting.digits_for,
        difference_digits=formatting.digits_for_differences,
        estimate=formatting.format_estimate,
        breakable=breakable,
        counted=counted,
        listed=listed,
        commas=lambda items: worded(commas(items)),
        conditions=lambda values: worded(formatting.slice_conditions(values)),
        compared=lambda metric: worded(compared_label(metric)),
        direction=direction,
        heading=heading,
        sentence=sentence,
        slice_name=lambda values: worded(slice_name(values)),
    )
    return sandbox


def _marked(value: Any) -> Any:
    value = worded(value)
    return value + _JOIN if isinstance(value, str) and value.endswith(tuple("。，、；：）")) else value


def closed_up(text: str) -> str:
    return re.sub(rf"{_JOIN}((?:</(?:b|span)>|{_JOIN})*)\s*", lambda place: place[1].replace(_JOIN, ""), text)


@pass_eval_context
def _translate(context: EvalContext, code: str, /, **arguments: Any) -> str:
    return _in_template(context, Message(code, None, arguments))


@pass_eval_context
def _translate_plural(context: EvalContext, n: int, one: str, many: str, /, **arguments: Any) -> str:
    return _in_template(context, plural(n, one, many, **arguments))


def _in_template(context: EvalContext, message: Message) -> str:
    """In HTML, the arguments are escaped, and may be markup."""
    if not context.autoescape:
        return str(worded(message))
    if not message.arguments:
        # `report.labels` may have put the user's text in its place.
        return escape(worded(message))
    texts = {name: escape(worded(value)) for name, value in message.arguments.items() if not isinstance(value, int)}
    return Markup(worded(message.given(**texts)))


def breakable(name: str) -> Markup:
    """A long name with a place to wrap, after the separator nearest to its middle."""
    joints = [joint.end() for joint in re.finditer(r"[_./]", name)] if len(name) > 24 else []
    middle = min(joints, key=lambda joint: abs(2 * joint - len(name)), default=0)
    return Markup("<wbr>").join(filter(None, (name[:middle], name[middle:])))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """In English only: for the terminal, and for a team's own templates."""
    return f"{formatting.format_count(count)} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], limit: int = 6) -> str:
    """`a, b and c`, or the first few and how many more."""
    names = list(items)
    return worded(series(names, limit + (len(names) == limit + 1)))


def direction(metric: Definition) -> str:
    return worded(DIRECTIONS[metric.better].given(ideal=f"{metric.ideal:g}"))


def heading(label: str) -> str:
    """Unlike `capitalize`, this leaves `macro F1` and `nDCG` as they are spelt."""
    label = worded(label)
    return label if label[1:2].isupper() or not label[:1].isascii() else label[:1].upper() + label[1:]


def sentence(note: str) -> str:
    return say("{sentence}.", sentence=heading(note).rstrip(".。"))
