"""The manual says what the program does."""

import re
import shlex
import tomllib
from pathlib import Path

import openpyxl
import pytest
from pydantic import BaseModel
from typer.main import get_command

from rollmark.cli.main import build
from rollmark.settings import Settings
from tests.door.classroom import ELIN

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text()
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
PROGRAM = get_command(build())


def commands(command=PROGRAM, path=("rollmark",)):
    if not hasattr(command, "commands"):
        yield " ".join(path), command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, (*path, name))


COMMANDS = dict(commands())


def blocks(text, language=r"\w*"):
    fenced = re.findall(r"^ *```(\w*)\n(.*?)^ *```", text, re.M | re.S)
    return [body for found, body in fenced if re.fullmatch(language, found)]


def command_lines(text):
    code = "\n".join([*blocks(text), *re.findall(r"^    \S.*", text, re.M)]).replace("\\\n", " ")
    return re.findall(r"^ *(?:\$ |sudo )?(?:\S*/)?(rollmark [^\n>|#]*)", code, re.M)


def command_of(line):
    """The command that the line calls, once it is known to have each of the line's options."""
    (name,) = [name for name in COMMANDS if f"{line} ".startswith(f"{name} ")]
    options = {o for p in COMMANDS[name].params for o in (*p.opts, *p.secondary_opts)}
    assert {word for word in shlex.split(line) if word.startswith("--")} <= options, line
    return name


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_an_example_of_it(name):
    assert command_of(re.search("Example: (.*)", COMMANDS[name].help)[1]) == name


def test_the_list_of_commands_has_them_all_and_no_others():
    listed = re.findall(r"`(rollmark(?: \w+)?) ([\w\\|-]+)`", PAGES["docs/commands.md"])
    names = {f"{group} {name}" for group, names in listed for name in names.split(r"\|")}
    assert names == set(COMMANDS)


def test_every_command_line_in_the_docs_has_a_real_command_and_options():
    used = {command_of(line) for text in PAGES.values() for line in command_lines(text)}
    assert {"rollmark serve", "rollmark sheet read", "rollmark install"} <= used


def test_the_readmes_first_day_and_a_lecturers_commands_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class.csv").write_text("id,name\n0012345,Elin Strand\n")
    ELIN.files(Path("samples/0012345"))
    first_day = PAGES["README.md"].partition("## A first day")[2].partition("\n## ")[0]
    *before_export, export = command_lines(first_day)
    for line in [*before_export, *command_lines(PAGES["docs/lecturers.md"]), export]:
        if line.strip() != "rollmark serve":  # it never ends; test_installed.py runs it
            ran = cli(*shlex.split(line)[1:])
            assert ran.code == 0, (line, ran.err)
    sheets = openpyxl.load_workbook("register.xlsx")
    assert any({"0012345", "Excused"} <= set(row) for sheet in sheets for row in sheet.values)


def test_every_setting_is_documented():
    def names(model):
        for name, field in model.model_fields.items():
            kinds = getattr(field.annotation, "__args__", [field.annotation])
            tables = [k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)]
            yield from names(tables[0]) if tables else [name]

    text = "".join(
        PAGES[f"docs/{page}.md"] for page in ("settings", "sync", "postgresql", "moodle")
    )
    documented = set(re.findall(r"`(\w+)`", text)) | set(re.findall(r"(\w+) = ", text))
    assert set(names(Settings)) - documented == {"home"}


def test_every_example_of_settings_is_valid(home):
    examples = [block for text in PAGES.values() for block in blocks(text, "toml")]
    assert len([Settings(home=home, **tomllib.loads(example)) for example in examples]) > 3


def sections(text):
    """Each heading's anchor, with the text up to the next heading."""
    parts = re.split("^#+ (.*)", text, flags=re.M)
    anchors = (re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in parts[1::2])
    return dict(zip(anchors, parts[2::2], strict=True))


def figures(text):
    return set(re.findall(r"\d[\d,.]*(?: of \d[\d,]*|%|x)?(?<![,.])", text))


def test_each_of_the_readmes_figures_stands_in_the_section_that_it_links_to():
    rows = re.findall(r"^\|.*", sections(PAGES["README.md"])["figures"], re.M)[2:]
    assert len(rows) > 3
    for row in rows:
        claim, page, anchor = re.fullmatch(r"\|.*\|(.*)\| \[.*]\((.*)#(.*)\) \|", row).groups()
        assert figures(claim) and figures(claim) <= figures(sections(PAGES[page])[anchor]), row


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            assert anchor in sections(target.read_text())


def test_the_readme_leads_to_every_page():
    manual = {page for page in PAGES if Path(page).parent == Path("docs")}
    assert manual <= set(re.findall(r"]\((docs/[^)#]*)", PAGES["README.md"]))
