"""`rollmark liveness`: solid or flat, for recorded clips."""

import os
from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, print_json, progress
from rollmark.errors import InputError

app = typer.Typer()


@app.command("liveness")
def liveness(
    clips: Annotated[list[str], typer.Argument(help="Videos, or folders of frames in name order.")],
    as_json: JsonOption = False,
) -> None:
    """Say whether each clip shows a solid, moving head (live) or a flat picture (attack).

    A face that hardly moves is undecided. The first minute is judged. Nothing is recorded.

    Example: rollmark liveness door-test.mp4 frames/ --json
    """
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # an unreadable clip gets our own line
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    from rollmark.camera.clips import read_clip
    from rollmark.enrollment.matchers import Matchers
    from rollmark.models.liveness import clip_verdict
    from rollmark.settings import load_settings

    faces = Matchers(load_settings()).face
    result: dict[str, str | None]
    for clip in progress(clips, "Reading clips"):
        try:
            result = {"file": clip, "verdict": clip_verdict(read_clip(Path(clip)), faces)}
        except InputError as error:
            if len(clips) == 1 and not as_json:
                raise
            result = {"file": clip, "verdict": "undecided", "score": None, "error": str(error)}
        if as_json:
            print_json(result)
        else:
            print(f"{clip}: {result.get('error', result['verdict'])}")
