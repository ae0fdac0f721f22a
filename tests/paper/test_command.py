import json

import PIL.Image
import pypdfium2
import pytest

from rollmark.records.marks import current_marks
from tests.paper.classroom import (
    ADA,
    BEN,
    CHANDRA,
    DOLORES,
    NAMES,
    invented,
    jpeg,
    lecture,
    other_page,
    photo,
    signed_page,
)
from training.sheets import layouts


@pytest.fixture
def held(records, galleries):
    """Long enough ago to have begun by the machine's own clock too."""
    return [lecture(records, weeks_ago) for weeks_ago in (200, 201)]


def test_print_writes_a_page_for_each_lecture(cli, held, tmp_path):
    ran = cli(
        "sheet",
        "print",
        tmp_path / "a.pdf",
        "--course",
        "CS101",
        "--lecture",
        held[0].id,
        "--lecture",
        held[1].id,
    )
    assert (ran.code, len(pypdfium2.PdfDocument(tmp_path / "a.pdf"))) == (0, 2)
    ran = cli("sheet", "print", tmp_path / "b.pdf", "--course", "CS101", "--upcoming")
    assert ran.code == 1 and "no lecture" in ran.err and not (tmp_path / "b.pdf").exists()


def test_a_bad_page_of_a_pdf_is_reported_and_the_others_are_recorded(cli, records, held, tmp_path):
    first, last = (
        signed_page(records, each, {s: s}).pixels for each, s in zip(held, (ADA, BEN), strict=True)
    )
    pages = [PIL.Image.fromarray(pixels[..., ::-1]) for pixels in (first, first * 0 + 255, last)]
    pages[0].save(tmp_path / "scan.pdf", save_all=True, append_images=pages[1:])
    ran = cli("sheet", "read", tmp_path / "scan.pdf", "--json", "--head-count", 0)
    assert ran.code == 1 and "Error: scan.pdf, page 2: No ruled table" in ran.err
    assert [list(current_marks(records, each.id)) for each in held] == [[ADA], [BEN]]
    lines = [json.loads(line) for line in ran.out.splitlines()]
    assert lines[0]["rows"][0]["outcome"] == "marked"
    assert "head count is 0" in lines[-1]["warnings"][0]


def test_a_row_that_disagrees_is_asked_about_and_a_second_reading_says_why_it_changes_nothing(
    cli, records, held, tmp_path
):
    rows = ((ADA, "Brian Newcomer"), *((each, NAMES[each]) for each in (BEN, CHANDRA, DOLORES)))
    (tmp_path / "a.jpg").write_bytes(jpeg(other_page(rows)))
    read = "sheet", "read", tmp_path / "a.jpg", "--course", "CS101", "--lecture", held[0].id
    first = json.loads(cli(*read, "--json").out)["rows"][0]
    assert (first["student"], first["verdict"], first["outcome"]) == (
        None,
        "doubtful",
        "no student",
    )
    assert all(words in first["why"] for words in ("Brian Newcomer", "Ada Obi", "--row 1=ID"))
    assert "3=0012345" in cli(*read, "--row", "Ada").err
    assert "not on this lecture's roster" in cli(*read, "--row", "1=nobody").err
    assert ADA not in current_marks(records, held[0].id)
    again = json.loads(cli(*read, "--json", "--row", f"1={ADA}").out)["rows"]
    assert [(row["outcome"], row["why"]) for row in again[:2]] == [
        ("marked", ""),
        ("unchanged", "Already present."),
    ]


def test_a_page_printed_for_another_lecture_says_so(cli, records, held, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(signed_page(records, held[0], {ADA: ADA}).pixels))
    read = "sheet", "read", tmp_path / "a.jpg", "--course", "CS101", "--lecture"
    assert "printed for another lecture" in cli(*read, held[1].id).out
    assert [list(current_marks(records, each.id)) for each in held] == [[ADA], []]
    assert "another lecture" not in cli(*read, held[0].id).out


def test_the_notice_among_enrolment_pages_is_passed_over(cli, held, tmp_path):
    cli("sheet", "print", tmp_path / "a.pdf", "--course", "CS101", "--enrolment")
    ran = cli("sheet", "read", tmp_path / "a.pdf")
    assert ran.code == 0 and "a.pdf, page 1: This is the enrolment notice" in ran.err
    assert "6 not enrolled" in ran.out


def test_a_dry_run_records_nothing(cli, records, held, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(signed_page(records, held[0], {ADA: ADA}).pixels))
    before = list(records.connection.iterdump())
    assert (
        "unchecked" in cli("sheet", "read", tmp_path / "a.jpg", "--dry-run", "--consent-given").out
    )
    assert list(records.connection.iterdump()) == before


def test_inspect_needs_no_site_and_no_ocr(cli, home, tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(jpeg(photo(invented(layouts.six_rows, 0).page)))
    monkeypatch.setenv("PATH", "")
    answer = json.loads(
        cli("sheet", "inspect", tmp_path / "a.jpg", "--json", "--picture", tmp_path / "b.png").out
    )
    assert list(answer) == ["columns"] and [len(column) for column in answer["columns"]] == [6]
    assert "signed" in answer["columns"][0] and (tmp_path / "b.png").exists() and not home.exists()


def test_a_file_that_is_no_picture_fails_in_one_line(cli, tmp_path):
    (tmp_path / "a.jpg").write_text("hello")
    ran = cli("sheet", "inspect", tmp_path / "a.jpg")
    assert ran.code == 1 and ran.err.count("\n") == 1 and "a.jpg is not a picture" in ran.err
