import PIL.Image
import pytest

from rollmark.errors import SampleError
from rollmark.importing.documents import MAX_PAGES, read_pages

COLOURS = [(250, 0, 0), (0, 0, 250), (255, 255, 255)]


def bound(path, colours=COLOURS, size=(60, 80)):
    first, *rest = (PIL.Image.new("RGB", size, colour) for colour in colours)
    first.save(path, save_all=True, append_images=rest)
    return path


@pytest.mark.parametrize("name", ["scan.pdf", "scan.tiff"])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_every_page_comes_in_order_as_bgr(tmp_path, name, as_bytes):
    file = bound(tmp_path / name)
    pages = list(read_pages(file.read_bytes() if as_bytes else file, long_side_px=80))
    assert [page.shape for page in pages] == [(80, 60, 3)] * 3
    for page, colour in zip(pages, COLOURS, strict=True):
        assert page[40, 30, ::-1].tolist() == pytest.approx(colour, abs=6)


def test_a_photo_is_one_page(tmp_path):
    assert len(list(read_pages(bound(tmp_path / "page.png", COLOURS[:1])))) == 1


@pytest.mark.parametrize("name", ["scan.pdf", "scan.tiff"])
def test_too_many_pages_are_refused_before_the_first(tmp_path, name):
    file = bound(tmp_path / name, COLOURS[:1] * (MAX_PAGES + 1), (2, 2))
    with pytest.raises(SampleError, match="more than 200 pages"):
        next(read_pages(file))


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
@pytest.mark.parametrize("name", ["scan.pdf", "scan.tiff"])
def test_a_file_cut_short_is_named(tmp_path, name):
    file = bound(tmp_path / name)
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(SampleError, match=f"{name} is cut short"):
        list(read_pages(file))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SampleError, match=r"gone\.pdf cannot be read"):
        list(read_pages(tmp_path / "gone.pdf"))
