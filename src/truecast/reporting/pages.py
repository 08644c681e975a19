"""Renders the HTML templates, with everything escaped."""

from functools import cache
from typing import Any

import jinja2

from truecast import __version__
from truecast.reporting import formats


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("truecast.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters.update(count=formats.count)
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
