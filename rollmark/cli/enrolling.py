"""What the enrolling commands print: a line for each student, and a count at the end."""

from collections import Counter
from collections.abc import Mapping

import typer

from rollmark.cli.console import print_json
from rollmark.errors import InputError


class EnrolmentTally:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._counts = Counter[str]()

    def enrolled(
        self,
        student: str,
        samples: Mapping[str, int],
        notes: list[str],
        obstacle: str | None = None,
    ) -> None:
        """No samples at all: those given had been enrolled before."""
        facts: dict[str, object] = {"id": student, "enrolled": True, **samples, "notes": notes}
        if not any(samples.values()):
            said = [f"Unchanged {student}: these samples were enrolled before.", *notes]
            self._say("unchanged", facts | {"unchanged": True}, " ".join(said))
            return
        made = ", ".join(f"{name}: {count}" for name, count in samples.items())
        if obstacle:
            said = [f"Saved for {student} ({made}), who cannot check in yet: {obstacle}.", *notes]
            self._say("enrolled", facts | {"obstacle": obstacle}, " ".join(said))
        else:
            self._say("enrolled", facts, " ".join([f"Enrolled {student} ({made}).", *notes]))

    def refused(self, student: str, why: InputError) -> None:
        from rollmark.enrollment.consent import DeclinedError

        facts = {"id": student, "enrolled": False, "error": str(why)}
        if isinstance(why, DeclinedError):
            self._say("skipped", facts | {"skipped": True}, f"Skipped {student}: {why}")
        else:
            self._say("refused", facts, f"Refused {student}: {why}")

    def finish(self, summary: bool) -> None:
        counts = self._counts
        if counts["refused"] == counts.total():
            raise InputError("Nobody was enrolled.")
        others = (
            f" {name.title()}: {counts[name]}." for name in ("unchanged", "skipped") if counts[name]
        )
        if summary:
            typer.echo(
                f"Enrolled {counts['enrolled']} of {counts.total()} students.{''.join(others)}",
                err=True,
            )

    def _say(self, outcome: str, facts: Mapping[str, object], text: str) -> None:
        self._counts[outcome] += 1
        print_json(facts) if self._as_json else print(text)
