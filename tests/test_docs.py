"""The examples in the manual and the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import pkgutil
import re
import shlex

import pytest
from conftest import ROOT

import truecast as tc

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The line before a block, its language and its text. "`name.csv`:" before it makes it a file.
BLOCK = re.compile(r"([^\n]*)\n+```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, cli, tmp_path):
    text, namespace = page.read_text(), {}
    for before, language, block in BLOCK.findall(text):
        if file := re.search(r"`(\w+\.(?:csv|py))`:$", before):
            (tmp_path / file[1]).write_text(block)
        elif language == "python":
            exec(block, namespace)
        elif language == "sh" and before != "<!-- not run -->":
            for program, *words in (
                shlex.split(line, comments=True) for line in block.splitlines()
            ):
                if program != "make":
                    assert program == "truecast" and cli(*words).status == 0, words
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_docstring_examples():
    names = [found.name for found in pkgutil.walk_packages(tc.__path__, "truecast.")]
    results = [doctest.testmod(importlib.import_module(n)) for n in names if "__main__" not in n]
    assert sum(result.attempted for result in results) > 40
    assert not any(result.failed for result in results)


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in tc._HOME_OF if not re.search(rf"`tc\.{name}\b", reference)] == []
