"""The examples in the manual and the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex

import pytest
from helpers import PUBLIC_NAMES, ROOT

import truecast as tc

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The line before a block, its language and its text. "`name.csv`:" before it makes it a file.
#: Text that directly follows commands is part of what they print.
BLOCK = re.compile(r"([^\n]*)\n+```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, cli, tmp_path, short_audits, blank_pictures):
    text, namespace, printed = page.read_text(), {}, None
    for before, language, block in BLOCK.findall(text):
        if file := re.search(r"`(\w+\.(?:csv|py))`:$", before):
            (tmp_path / file[1]).write_text(block)
        elif language == "python":
            exec(block, namespace)
        elif before == "<!-- not run -->":
            printed = None
        elif language == "sh":
            printed = ""
            for program, *words in (
                shlex.split(line, comments=True) for line in block.splitlines()
            ):
                if program != "make":
                    status, out, _ = cli(*words)
                    assert program == "truecast" and status == 0, words
                    printed += out
        elif language == "text" and not before and printed is not None:
            assert block in printed
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub("[,']", "", x).lower().replace(" ", "-") for x in headings]


def test_docstring_examples(short_audits):
    names = [found.name for found in pkgutil.walk_packages(tc.__path__, "truecast.")]
    results = [doctest.testmod(importlib.import_module(n)) for n in names if "__main__" not in n]
    assert sum(result.attempted for result in results) > 40
    assert not any(result.failed for result in results)


def public_functions():
    """Each function, constructor and method that users call."""
    named = {name: getattr(tc, name) for name in PUBLIC_NAMES}
    named |= {name: getattr(tc.scenarios, name) for name in tc.scenarios.__all__}
    made_by_truecast = (
        "Audit Backtest Choice Forecast Programme Reproduction SelfishPlay Simulation "
        "WorstCase InputError"
    )
    for name, thing in named.items():
        if inspect.isfunction(thing):
            yield name, thing
        elif inspect.isclass(thing):
            for member, function in inspect.getmembers(thing, inspect.isroutine):
                is_ours = (getattr(function, "__module__", "") or "").startswith("truecast")
                is_built = member == "__init__" and name not in made_by_truecast.split()
                if is_ours and (is_built or not member.startswith("_")):
                    yield f"{name}.{member}", function


def test_public_functions_document_their_parameters_and_results():
    undocumented, functions = [], dict(public_functions())
    for name, function in functions.items():
        text, signature = inspect.getdoc(function) or "", inspect.signature(function)
        parameters = [each for each in signature.parameters if each != "self"]
        for parameter in parameters:
            if not re.search(rf"^ +\**{parameter}: ", text, re.MULTILINE):
                undocumented.append(f"{name}({parameter})")
        if not text or (signature.return_annotation is not None and "eturn" not in text):
            undocumented.append(f"{name}'s result")
    assert {"backtest", "WSU.update", "Programme.open", "Bernoulli.__init__"} <= functions.keys()
    assert undocumented == []
