"""Renders the HTML templates, with everything escaped."""

from functools import cache
from typing import Any

import jinja2

from truecast import __version__
from truecast.core.text import in_full
from truecast.reporting import formats


@cache
def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package), jinja2.PackageLoader("truecast.reporting")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters.update(count=formats.count, percent=formats.percent, number=in_full)
    return environment


def render(package: str, template: str, **context: Any) -> str:
    """A package keeps its own `templates`, which may use the frame and parts that are here."""
    return _environment(package).get_template(template).render(context)
