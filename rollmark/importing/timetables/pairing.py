"""Which of a timetable's lectures are ones that the course already has."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from rollmark.records import rooms
from rollmark.records.entries import Entry, Listing, overlap


@dataclass(frozen=True, slots=True, eq=False)
class Planned:
    """One lecture of an earlier timetable. Its rooms or other doors may have made several rows."""

    entries: list[Entry]  # those that are not cancelled first
    held: bool  # it has a record of who came, so it stays where it is

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def listing(self) -> Listing:
        return self.first.listed or self.first.listing._replace(room=self.room)

    @property
    def room(self) -> str:
        standing = (each for each in self.entries if each.cancelled == self.first.cancelled)
        return rooms.joined(each.room for each in standing)

    @property
    def is_dropped(self) -> bool:
        return all(each.dropped for each in self.entries)

    def is_event(self, wanted: Entry) -> bool:
        """Whether a calendar says that the two are one, wherever each is."""
        event = wanted.listing.event
        named = (each.listed.event if each.listed else "" for each in self.entries)
        return bool(event) and (event in named or self.was_made_from(wanted))

    def was_made_from(self, wanted: Entry) -> bool:
        """For one that 0.1.0 stored, whose id is all that says how it was listed."""
        return any(each.id == wanted.id and not each.listed for each in self.entries)


def planned_lectures(lectures: dict[str, list[Entry]], held: set[str]) -> list[Planned]:
    """In time order, with the cancelled last."""
    alike: defaultdict[tuple[object, ...], list[Entry]] = defaultdict(list)
    for lecture, entries in lectures.items():
        for each in entries:
            if not each.on_the_spot:
                alike[lecture, each.group, *each.listing[:2]].append(each)
    found = [
        Planned(sorted(entries, key=lambda each: each.cancelled), key[0] in held)
        for key, entries in alike.items()
    ]
    found.sort(key=lambda each: (not each.held, not each.first.is_moved_by_hand))
    return sorted(found, key=lambda each: (each.first.cancelled, each.listing.starts_at))


Keys = Callable[[Entry], Iterable[Hashable]]
Test = Callable[[Planned, Entry], bool]


def pair(
    planned: list[Planned], wanted: list[Entry], zone: tzinfo, add: bool
) -> dict[int, Planned]:
    """The planned lecture, if any, for each place in `wanted`. The surest signs come first."""
    pairs: dict[int, Planned] = {}
    for keys, fits in _signs(zone, add):
        waiting, taken = defaultdict(list), set(pairs.values())
        for old in (each for each in planned if each not in taken):
            for key in {key for entry in old.entries for key in keys(entry)}:
                waiting[key].append(old)
        for at, new in enumerate(wanted):
            options = (old for key in keys(new) for old in waiting.get(key, ()))
            if at not in pairs and (
                found := next((old for old in options if old not in taken and fits(old, new)), None)
            ):
                pairs[at] = found
                taken.add(found)
    return pairs


def _signs(zone: tzinfo, add: bool) -> Iterator[tuple[Keys, Test]]:
    """Each is a key that the two must share, and a test that they must then pass."""

    def day(entry: Entry) -> datetime:
        return datetime.fromtimestamp(entry.listing.starts_at, zone)

    def may_move(old: Planned, _: Entry) -> bool:
        return not (old.held or old.is_dropped)

    def overlaps(old: Planned, new: Entry) -> bool:
        # To add a lecture beside another is to make one longer lecture of them.
        return overlap(old.first, new) and not old.is_dropped and (old.first.cancelled or not add)

    def is_same(old: Planned, new: Entry) -> bool:
        if old.is_event(new):
            return not old.held or overlap(old.first, new)
        return old.was_made_from(new)

    yield (lambda e: [(e.group, *e.listing[:2])]), lambda *_: True
    yield (lambda e: [(e.group, e.starts_at, e.ends_at)]), lambda *_: True
    yield (lambda e: [(e.group, e.listing.starts_at)]), lambda old, _: old.held or not add
    yield (lambda e: filter(None, [e.id, e.listing.event])), is_same
    yield (lambda e: [(e.group, datetime.fromtimestamp(e.starts_at, zone).date())]), overlaps
    if not add:  # a spreadsheet's rows have no ids, so one that moves is known by its day or week
        yield (lambda e: [(e.group, e.listing.title, day(e).date())]), may_move
        yield (lambda e: [(e.group, e.listing.title, day(e).isocalendar()[:2])]), may_move
