"""Trains and calibrates the handwriting models, in about twenty minutes on one core."""

import argparse
from pathlib import Path

from training.handwriting.pages import read_pages
from training.handwriting.shipping import write_calibration, write_weights
from training.handwriting.trials import unseen_alphabets, unseen_writers
from training.handwriting.vocabularies import learn_vocabularies


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.handwriting", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    vocabularies = learn_vocabularies(data)
    pages = read_pages(data, vocabularies)
    write_weights(pages, vocabularies)
    write_calibration(unseen_writers(pages), unseen_alphabets(pages))


if __name__ == "__main__":
    main()
