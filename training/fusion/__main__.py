"""Remakes the fusion's floors. Run it after any face or signature weights change."""

import argparse
import json
from pathlib import Path

from rollmark.models.weights import SHIPPED
from training.fusion.evidence import two_classes
from training.fusion.floors import fit_floors


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.fusion", description=__doc__)
    parser.add_argument("data", type=Path)
    floors = fit_floors(two_classes(parser.parse_args().data))
    (SHIPPED / "fusion.json").write_text(json.dumps(floors) + "\n")


if __name__ == "__main__":
    main()
