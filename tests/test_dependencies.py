"""What is imported is declared, and what is heavy is imported only when used."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
HEAVY = {"onnxruntime", "tokenizers", "xllamacpp", "gguf", "huggingface_hub", "torch", "transformers", "textual"}


def imported():
    for folder in PROJECT["tool"]["setuptools"]["package-dir"].values():
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (each.name.partition(".")[0] for each in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    extras = [
        each for name, group in PROJECT["project"]["optional-dependencies"].items() if name != "dev" for each in group
    ]
    declared = {canonicalize_name(Requirement(each).name) for each in PROJECT["project"]["dependencies"] + extras}
    providers = packages_distributions()
    modules = set(imported()) - sys.stdlib_module_names - {"recflect"}
    assert {
        name for name in modules if not declared & set(map(canonicalize_name, providers.get(name, [name])))
    } == set()


def test_a_comparison_on_a_server_loads_nothing_heavy(server):
    program = f"import recflect, sys; recflect.compare(users=1, rotate=True, **{server.settings}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert server.requests
    assert HEAVY & set(loaded) == set()
