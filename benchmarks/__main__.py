"""Runs benchmarks by name and prints one JSON line a result."""

import argparse
import importlib
import json
import pkgutil
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("kind", choices=["speed", "accuracy"])
    parser.add_argument(
        "only", nargs="?", default="all", help="a name, several with commas, or all"
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    package = importlib.import_module(f"benchmarks.{options.kind}")
    known = [module.name for module in pkgutil.iter_modules(package.__path__)]
    names = known if options.only == "all" else options.only.split(",")
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark named {', '.join(unknown)}; choose from {', '.join(known)}")
    for name in names:
        for result in importlib.import_module(f"{package.__name__}.{name}").run(options.data):
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
