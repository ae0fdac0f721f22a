"""`rollmark liveness`: solid or flat for recorded clips, and their answers to an arrow."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, print_json, progress
from rollmark.errors import InputError

app = typer.Typer()

Answer = dict[str, str | None]


@app.command("liveness")
def liveness(
    clips: Annotated[
        list[str] | None, typer.Argument(help="Videos, or folders of frames in name order.")
    ] = None,
    trials: Annotated[
        Path | None, typer.Option(help='One {"clip": ..., "cue": "left", "cue_at_s": 1} a line.')
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether each clip shows a solid, moving head (live) or a flat picture (attack).

    A face that hardly moves is undecided. The first minute is judged. With --trials, each clip is
    judged as the door would with that one arrow shown at that time. Nothing is recorded.

    Example: rollmark liveness door-test.mp4 frames/ --json

    Example: rollmark liveness --trials turns.jsonl --json
    """
    if bool(clips) == bool(trials):
        raise typer.BadParameter("Give either clips or --trials.")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # an unreadable clip gets our own line
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    jobs = list(_trial_jobs(trials) if trials else _clip_jobs(clips or []))
    for clip, judge in progress(jobs, "Reading clips"):
        try:
            answer = judge()
        except InputError as error:
            if len(jobs) == 1 and not as_json:
                raise
            answer = {"verdict": "undecided", "score": None, "error": str(error)}
        if as_json:
            print_json({"file": clip} | answer)
        else:
            said = (answer.get("error", answer["verdict"]), answer.get("reason"))
            print(f"{clip}: {'. '.join(filter(None, said))}")


def _clip_jobs(clips: list[str]) -> Iterator[tuple[str, Callable[[], Answer]]]:
    from rollmark.camera.clips import read_clip
    from rollmark.enrollment.matchers import Matchers
    from rollmark.models.liveness import clip_verdict
    from rollmark.settings import load_settings

    faces = Matchers(load_settings()).face

    def judge(clip: str) -> Answer:
        return {"verdict": clip_verdict(read_clip(Path(clip)), faces)}

    return ((clip, partial(judge, clip)) for clip in clips)


def _trial_jobs(file: Path) -> Iterator[tuple[str, Callable[[], Answer]]]:
    from rollmark.camera.clips import read_clip
    from rollmark.enrollment.matchers import Matchers
    from rollmark.kiosk.liveness_trials import LivenessTrial, judge_clip
    from rollmark.settings import load_settings
    from rollmark.trials import read_trials

    matchers = Matchers(load_settings())

    def judge(trial: LivenessTrial) -> Answer:
        judged = judge_clip(matchers, read_clip(trial.clip), trial.cue, trial.cue_at_s)
        return {"verdict": judged.verdict} | (
            {"reason": str(judged.reason)} if judged.reason else {}
        )

    return ((str(trial.clip), partial(judge, trial)) for trial in read_trials(file, LivenessTrial))
