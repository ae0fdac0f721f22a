import numpy as np
import pytest

from tests.exams.hands import written
from training.handwriting.scanners import black_and_white


@pytest.mark.parametrize("writer", range(2))
def test_a_reference_and_a_script_may_come_from_different_black_and_white_scanners(engine, writer):
    rng = np.random.default_rng(writer)
    reference, own, other = (
        engine.habits(engine.read(black_and_white(page, rng)))
        for page in (written(writer), written(writer, text=1), written(writer + 3))
    )
    assert engine.compare(own, reference).answer == "same writer"
    assert engine.compare(other, reference).llr < 0


def test_a_blank_page_scans_blank():
    assert black_and_white(written(0, lines=0), np.random.default_rng(0)).min() == 255
