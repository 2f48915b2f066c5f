"""One name means one thing, and a misspelt one is an error."""

import ast
from collections import defaultdict
from functools import cache

from harness import PROJECT


@cache
def nodes():
    return [
        (file.relative_to(PROJECT).as_posix(), node)
        for file in sorted((PROJECT / "councilkit").rglob("*.py"))
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef | ast.Call)
    ]


# What a platform or a library may lack, and what only some providers can tell.
OPTIONAL = {
    "O_NOFOLLOW",
    "O_NONBLOCK",
    "O_BINARY",
    "st_file_attributes",
    "CBaseLoader",
    "CSafeLoader",
    "backends",
    "txts",
}
OPTIONAL |= {"text", "font", "describe"}


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for file, node in nodes():
        if isinstance(node, ast.ClassDef):
            homes[node.name].append(file)
    assert len(homes) > 100 and {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_no_field_of_ours_is_looked_up_with_a_default_or_through_globals():
    calls = [(file, node) for file, node in nodes() if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    defaulted = [
        (file, ast.unparse(node.args[1])) for file, node in calls if node.func.id == "getattr" and len(node.args) == 3
    ]
    assert [(file, name) for file, name in defaulted if name.strip("'") not in OPTIONAL] == []
    assert [file for file, node in calls if node.func.id == "globals"] == []
