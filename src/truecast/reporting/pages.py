"""Renders the HTML templates, with everything escaped."""

import re
from functools import cache
from typing import Any

import jinja2

from truecast import __version__
from truecast.core.text import in_full, printable
from truecast.files.outputs import Kind, sample_of
from truecast.reporting import formats

#: HTML has no escape for these. A terminal that printed the page's source would obey the controls.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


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
    page = _environment(package).get_template(template).render(context)
    return _NOT_TEXT.sub(lambda found: printable(found[0]), page)


def page_kind(name: str, title: str) -> Kind:
    """An earlier page is known by how its title starts, and by how `page.html` ends it."""
    titled = re.compile(f"<title>{re.escape(title)}[^<]* · truecast</title>")
    return Kind(name, lambda path: bool(titled.search(sample_of(path))), (".html", ".htm"))
