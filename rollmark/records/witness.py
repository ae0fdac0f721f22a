"""The time that the door has lived through, for decisions that a wrong date must not make.

Time for which the machine ran counts in full. Whatever else the date has moved is believed up to a
week, which covers nights and weekends switched off. The rest is a leap: a wrong date, or a summer
in a cupboard. A leap is left out of the time until the clock goes back, or it has stood for months.
"""

import json
from dataclasses import asdict, dataclass, field

from rollmark.records.clock import Stamp
from rollmark.records.database import Records

DAY_S = 86_400
BELIEVED_STEP_S = 7 * DAY_S
LEAP_STANDS_S = 120 * DAY_S
_FACT = "witness"


@dataclass(slots=True)
class Witness:
    at: float  # the clock's latest reading, with its boot and the time since then
    boot_id: str = ""
    monotonic_s: float = 0.0
    lived_s: float = 0.0  # in all; it never goes back
    leaps: list[list[float]] = field(default_factory=list)  # each one's size, and `lived_s` then

    @property
    def ahead_s(self) -> float:
        """How far the date is ahead of the time that has been lived through."""
        return sum(size for size, _ in self.leaps)

    @property
    def sure_at(self) -> float:
        """A time that has come, whether the date or the lived time is right."""
        return self.at - max(self.ahead_s, 0)

    def least_wait_s(self, at: float) -> float:
        """Until `sure_at` can reach that time: by living to it, or once a leap is believed."""
        believed_s = min((LEAP_STANDS_S - self.lived_s + then for _, then in self.leaps), default=0)
        return min(at - self.sure_at, max(at - self.at, believed_s))

    def see(self, stamp: Stamp) -> None:
        ran_s = max(stamp.monotonic_s - self.monotonic_s, 0) if stamp.boot_id == self.boot_id else 0
        step_s = stamp.at - self.at - ran_s
        while self.leaps and abs(step_s) > BELIEVED_STEP_S and step_s * self.leaps[-1][0] < 0:
            step_s += self.leaps.pop()[0]  # the clock has been put right
        believed_s = max(-BELIEVED_STEP_S, min(step_s, BELIEVED_STEP_S))
        self.lived_s += ran_s + max(believed_s, 0)
        self.leaps = [leap for leap in self.leaps if self.lived_s - leap[1] < LEAP_STANDS_S]
        if step_s != believed_s:
            self.leaps.append([step_s - believed_s, self.lived_s])
        self.at, self.boot_id, self.monotonic_s = stamp.at, stamp.boot_id, stamp.monotonic_s


def witness(records: Records) -> Witness:
    """As of now, or of the latest reading while the time is a guess. Nothing is stored."""
    stamp = records.clock.stamp()
    if stored := records.fact(_FACT):
        found = Witness(**json.loads(stored))
    else:  # the latest sign of life stands in for a reading
        latest = records.value(
            """SELECT max(at) FROM (SELECT max(enrolled_at) AS at FROM templates
            UNION ALL SELECT at FROM marks WHERE n = (SELECT max(n) FROM marks))"""
        )
        found = Witness(min(latest or stamp.at, stamp.at))
    if stamp.trusted:
        found.see(stamp)
    return found


def keep_witness(records: Records) -> Witness:
    with records.writing():
        found = witness(records)
        records.set_fact(_FACT, json.dumps(asdict(found)))
    return found


def latest_time(records: Records) -> float:
    """For dating an enrolment, which a clock that has fallen behind must not make old."""
    if not records.clock.stamp().trusted:
        found = witness(records)
        return max(records.now(), found.at - min(found.ahead_s, 0))
    found = keep_witness(records)
    return found.at - min(found.ahead_s, 0)
