"""Which of a workbook's sheets to read, where they may be different courses'."""

from collections.abc import Sequence

from rollmark.errors import InputError
from rollmark.importing.courses.catalogue import Catalogue
from rollmark.importing.courses.rows import CourseRows
from rollmark.importing.questions import Answers, Question
from rollmark.importing.tables import Layout

EVERY_SHEET = "*"


def sheets_by_course(
    layouts: Sequence[Layout], catalogue: Catalogue, answers: Answers
) -> list[CourseRows]:
    """For one course, those that name it, or else all. For every course, all that are to be read.

    A sheet names its courses in a column, or else by its own name.
    """
    sheets = [CourseRows(layout, catalogue, answers) for layout in layouts]
    named = [each.in_file or catalogue.mentioned_in(each.layout.table.sheet) for each in sheets]
    if catalogue.only:
        own = [each for each, codes in zip(sheets, named, strict=True) if catalogue.only in codes]
        # Beside "CS101 Lab A", a sheet "Lab B" may well be the same course's.
        sure = own and (all(named) or own[0].in_file)
        return own if sure and "sheet" not in answers else sheets
    if not (sheets[1:] or named[0]):
        return sheets
    codes = [code for some in named for code in some]
    if answers.get("sheet") != EVERY_SHEET and not (all(named) and len(set(codes)) == len(codes)):
        options = {each.table.sheet: each.table.sheet for each in layouts}
        options[EVERY_SHEET] = (
            "all of them; one with no column of courses is the course of its name"
        )
        raise Question("sheet", f"{layouts[0].table.file}: which sheet is to be imported?", options)
    for each, some in zip(sheets, named, strict=True):
        if not each.in_file:
            each.is_all_for(some[0] if len(some) == 1 else each.layout.table.sheet)
    return sheets


def names_no_course(name: str) -> InputError:
    return InputError(
        f"{name} has no column of courses, such as Course or Module code. Name the course that it "
        "is for (--course), or that column (--course-column)."
    )
