"""Where weights and calibrations live, and how a network is opened."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from rollmark.errors import ModelError
from rollmark.messages import Message

SHIPPED = Path(__file__).with_name("shipped")


def cache_folder() -> Path:
    """The folder for converted and downloaded models. Deleting it loses nothing."""
    folder = Path(os.environ.get("ROLLMARK_CACHE") or user_cache_path("rollmark"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def calibration(name: str, folder: Path = SHIPPED) -> dict[str, Any]:
    """The numbers that `training/` wrote to `shipped/<name>.json`."""
    numbers: dict[str, Any] = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
    return numbers


def open_network(path: Path, threads: int = 1) -> Any:
    """An onnxruntime session that sleeps between calls, so that an idle door uses no processor."""
    import onnxruntime

    if not path.is_file():
        raise ModelError(Message("model-missing", path=str(path)))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def shared_network(path: Path) -> Any:
    """Opened at first use, on one thread, and kept."""
    return open_network(path)
