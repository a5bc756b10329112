"""The plugin runs on the stand-in; here the stand-in is held against Webots' own library."""

import ast
import importlib.util
import inspect
from pathlib import Path

import pytest

from support.stand_ins import webots

LIBRARY = importlib.util.find_spec("controller")
CLASSES = ("Supervisor", "Camera", "Motor", "PositionSensor", "Node", "Field")


def real_methods(name):
    """Read from source, since importing it would load Webots' C library."""
    sources = Path(LIBRARY.origin).parent.glob("*.py")
    nodes = (node for path in sources for node in ast.parse(path.read_bytes()).body)
    *_, found = (node for node in nodes if isinstance(node, ast.ClassDef) and node.name == name)
    methods = {key: each for base in found.bases for key, each in real_methods(base.id).items()}
    return methods | {
        node.name: [argument.arg for argument in node.args.args]
        for node in found.body
        if isinstance(node, ast.FunctionDef) and not node.decorator_list
    }


@pytest.mark.skipif(not LIBRARY, reason="Webots' `controller` library is not on the Python path")
@pytest.mark.parametrize("name", CLASSES)
def test_each_method_exists_in_webots_with_the_same_arguments(name):
    ours = {
        key: list(inspect.signature(method).parameters)
        for key, method in inspect.getmembers(getattr(webots, name), inspect.isfunction)
        if not key.startswith("_")
    }
    assert ours and ours.items() <= real_methods(name).items()
