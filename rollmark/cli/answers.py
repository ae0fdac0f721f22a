"""Prints the answers of `compare` and `identify`."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from rollmark.cli.console import print_json, progress


def print_answers(
    trials: Collection[object], answers: Iterable[Mapping[str, Any]], as_json: bool
) -> None:
    for _, answer in zip(progress(trials, "Trials"), answers, strict=True):
        if as_json:
            print_json(answer)
        elif answer["score"] is None:
            print(f"No score: {answer['error']}")
        else:
            who = f"{answer['candidate']}: " if "candidate" in answer else ""
            verdict = answer.get("answer", "accepted" if answer["accepted"] else "not accepted")
            score, confidence = answer["score"], answer["confidence"]
            print(f"{who}{verdict}, score {score:.2f}, confidence {confidence:.1%}")
