"""Prompts are Markdown templates in a `prompts` folder. An unknown variable is an error."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from core.text import quote

if TYPE_CHECKING:
    from jinja2 import Template


@dataclass(frozen=True)
class Prompt:
    package: str
    name: str

    def render(self, **variables: object) -> str:
        return _template(self).render(variables).strip()


@cache
def _template(prompt: Prompt) -> "Template":
    import jinja2

    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["quote"] = quote
    return environment.from_string((files(prompt.package) / f"prompts/{prompt.name}.md").read_text("utf-8"))
