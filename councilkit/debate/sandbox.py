"""Rendering a user's own prompt. It may have been imported from someone else, so it gets data and nothing more."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from councilkit.model.brief import OwnPrompt
from councilkit.model.seat import Route
from councilkit.support.errors import BadInput
from councilkit.support.templates import environment
from councilkit.support.text import one_line


class BrokenPrompt(BadInput):
    pass


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Allow only plain data. Jinja's own rules would let a template read a seat's key, or call `read_text`."""
        data = is_dataclass(obj) or isinstance(obj, str | Mapping | list | tuple | LoopContext | Namespace)
        return data and not isinstance(value, Route) and super().is_safe_attribute(obj, attr, value)


@lru_cache(64)
def _template(text: str) -> Template:
    """Compile a user's template in the sandbox. It can `include` ours, to add to the prompt that it replaces."""
    loader = environment("phases").loader
    return _Sandbox(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True).from_string(text)


def render_own(prompt: OwnPrompt, values: Mapping[str, Any]) -> str:
    try:
        text = _template(prompt.text).render(values).strip()
    except Exception as error:  # a template can raise anything, as in `1 / 0`
        line = f":{error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        why = one_line(str(error), 200).rstrip(".")
        raise BrokenPrompt(f"Your prompt {prompt.path}{line} is broken: {why}.", "correct it", "remove it") from None
    if not text:
        raise BrokenPrompt(f"Your prompt {prompt.path} comes to nothing.", "correct it", "remove it")
    return text
