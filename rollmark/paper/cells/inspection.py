"""From a picture of any sign-in sheet to what each signature cell holds."""

from rollmark.paper.cells.layout import lay_out
from rollmark.paper.cells.own_page import own_sheet
from rollmark.paper.cells.shapes import second_look
from rollmark.paper.cells.sheet import Sheet
from rollmark.paper.table.finding import check_size, find_table
from rollmark.paper.table.turning import upright
from rollmark.samples import Image


def inspect_page(photo: Image) -> Sheet:
    """Raises `SampleError` if the picture shows no table of signatures."""
    check_size(photo)
    return second_look(own_sheet(photo) or lay_out(upright(find_table(photo))))
