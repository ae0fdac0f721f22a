"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

from rollmark.kiosk.screen import Outcome
from rollmark.messages import Message, catalogue
from rollmark.models.liveness import Cue

PACKAGE = Path(__file__).parents[1] / "rollmark"
FRONT_ENDS = ("cli", "web", "api")
HOLD_SQL = ("records", "sync", "backup")
SQL = re.compile(
    r"\b(SELECT\b.*\bFROM|INSERT (OR \w+ )?INTO|UPDATE\b.*\bSET|DELETE FROM|PRAGMA|VACUUM)\b", re.S
)
ON_THE_DATABASE = {"audit", "rows", "value", "connection", "writing", "purge", "fact", "set_fact"}
ON_TEMPLATES = {"face", "faces", "signature", "signatures", "refresh_face", "refresh_signature"}
# What a front end may call with no actor: opening the site or door, logging in, local times.
NEED_NO_ACTOR = {
    "rollmark.accounts.logins",
    "rollmark.appliance.upkeep",
    "rollmark.enrollment.gallery",
    "rollmark.kiosk.devices",
    "rollmark.kiosk.service",
    "rollmark.records.times",
    "rollmark.simulation.doorway",
}


def module_name(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


TREES = {module_name(file): ast.parse(file.read_text()) for file in sorted(PACKAGE.rglob("*.py"))}


def part_of(module):
    return [*module.split("."), ""][1]


def definition(module, name):
    """The module that defines the name, and the definition, through any re-export."""
    for node in TREES[module].body:
        if getattr(node, "name", None) == name:
            return module, node
        ours = isinstance(node, ast.ImportFrom) and node.module in TREES
        if ours and name in (alias.name for alias in node.names):
            return definition(node.module, name)
    return module, None


def skips_the_actor(node):
    """Whether it is handed the database or the templates, and not first who is acting."""
    if isinstance(node, ast.ClassDef):
        node = next((each for each in node.body if getattr(each, "name", "") == "__init__"), None)
    if not isinstance(node, ast.FunctionDef):
        return False
    kinds = [ast.unparse(a.annotation).strip("'") for a in node.args.args if a.annotation]
    return bool({"Records", "Galleries"} & set(kinds)) and kinds[0] != "Actor"


def _is_raw_access(owner, attribute):
    raw = {"records": {*ON_THE_DATABASE, "key"}, "galleries": ON_TEMPLATES}
    return attribute in raw.get(owner.lstrip("_"), {"audit", "writing"})


def trespasses(tree):
    """Each way in which this front end goes round the actions."""
    used, modules = [], {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module in TREES:
            for alias in node.names:
                if f"{node.module}.{alias.name}" in TREES:
                    modules[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                else:
                    used.append((node.module, alias.name))
        elif isinstance(node, ast.Import):
            modules |= {a.asname or a.name: a.name for a in node.names if a.name in TREES}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            if owner in modules:
                used.append((modules[owner], node.attr))
            elif (
                (owner.endswith("records") and node.attr in {*ON_THE_DATABASE, "key"})
                or node.attr in ("audit", "writing")
                or ("galleries" in owner.rpartition(".")[2] and node.attr in ON_TEMPLATES)
            ):
                yield node.attr
    for module, name in used:
        home, node = definition(module, name)
        if part_of(home) not in FRONT_ENDS and home not in NEED_NO_ACTOR and skips_the_actor(node):
            yield name


def test_no_front_end_audits_or_queries_by_itself():
    front_ends = {name: tree for name, tree in TREES.items() if part_of(name) in FRONT_ENDS}
    assert {"rollmark.api", "rollmark.web.pages.student", "rollmark.cli.main"} <= front_ends.keys()
    assert [(name, way) for name, tree in front_ends.items() for way in trespasses(tree)] == []


@pytest.mark.parametrize(
    ("source", "way"),
    [
        ("me.audit('exported')", "audit"),
        ("from rollmark.records.audit import audit", "audit"),
        ("me.records.rows(query)", "rows"),
        ("from rollmark.records.courses import list_students", "list_students"),
        ("from rollmark.records import marks\nmarks.correct()", "correct"),
        ("import rollmark.records.marks\nrollmark.records.marks.correct()", "correct"),
        ("kiosk.galleries.face(id)", "face"),
    ],
)
def test_that_check_sees_each_way_round_the_actions(source, way):
    assert list(trespasses(ast.parse(source))) == [way]


def test_only_records_sync_and_backup_hold_sql():
    holding = {
        part_of(name)
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant | ast.JoinedStr) and SQL.search(ast.unparse(node))
    }
    assert holding == set(HOLD_SQL)


def literal_messages():
    for tree in TREES.values():
        for node in ast.walk(tree):
            is_message = isinstance(node, ast.Call) and ast.unparse(node.func) == "Message"
            if is_message and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}
    for page in PACKAGE.rglob("*.html"):
        yield from ((code, set()) for code in re.findall(r"say\(.([\w-]+).\)", page.read_text()))


def test_every_reason_code_has_words_with_its_values_and_no_words_are_left_over():
    built = [*get_args(Outcome), *(f"cue-{cue}" for cue in get_args(Cue))]
    used = [*literal_messages(), *((code, set()) for code in built)]
    assert {code for code, _ in used} == catalogue().keys()
    for code, values in used:
        assert {name for _, name, _, _ in Formatter().parse(catalogue()[code]) if name} == values


def test_models_and_the_door_raise_codes_and_not_words():
    worded = [
        (name, node.lineno)
        for name, tree in TREES.items()
        if part_of(name) == "models" or name in ("rollmark.kiosk.door", "rollmark.kiosk.judge")
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("SampleError", "ModelError", "Result")
        and isinstance(node.args[-1], ast.Constant | ast.JoinedStr)
        and " " in ast.unparse(node.args[-1])
    ]
    assert worded == []


def test_a_stored_message_keeps_its_code_and_its_values_stay_text():
    cause = Message("tries-failed", last=Message("as-written", text='{last} "code" %s'))
    assert Message.from_json(cause.to_json()) == cause
    assert str(cause) == 'Three tries failed. The last: {last} "code" %s'
