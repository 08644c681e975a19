"""The benchmarks are too slow to run here, but what they import from the package must exist."""

import ast

from helpers import ROOT


def test_what_the_benchmarks_import_exists():
    names = {}
    for file in (ROOT / "benchmarks").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("truecast"):
                exec(ast.unparse(node), names)
    assert "read_record" in names
