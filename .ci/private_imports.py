"""Fails if a module imports another's private name. Ruff checks attributes, but not imports."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path


def private_imports(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            for name in ".".join(dotted).split("."):
                if name.startswith("_") and not name.endswith("__"):
                    yield f"{path}:{node.lineno}: imports the private name {name}"


files = (path for folder in sys.argv[1:] for path in sorted(Path(folder).rglob("*.py")))
sys.exit("\n".join(fault for path in files for fault in private_imports(path)) or None)
