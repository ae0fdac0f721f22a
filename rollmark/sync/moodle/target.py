"""One visit to Moodle: for each course its roster, then its sessions, then their marks."""

from contextlib import closing
from dataclasses import dataclass

from rollmark.records.course_moves import latest_code
from rollmark.records.database import Records
from rollmark.settings.sync import MoodleSettings
from rollmark.sync.cursors import Cursor
from rollmark.sync.moodle.client import Moodle
from rollmark.sync.moodle.groups import read_groups
from rollmark.sync.moodle.roster import by_id_number, pull_roster
from rollmark.sync.moodle.sessions import list_sessions
from rollmark.sync.moodle.visit import Visit
from rollmark.sync.target import Say, read_secret, send_courses, site_file

NAME = "moodle"
REVISIT_S = 6 * 3600  # a course with nothing new is still read this often, for its roster


@dataclass(frozen=True, slots=True)
class MoodleTarget:
    settings: MoodleSettings

    def sync(self, records: Records, cursor: Cursor, say: Say, *, dry_run: bool) -> None:
        site, mine, now = records.settings, self.settings, records.now()
        setup = mine.model_dump_json() + site.sync.acronyms.model_dump_json()
        if cursor.notes.get("setup") != setup:
            cursor = Cursor(notes={"setup": setup, "listed": cursor.notes.get("listed", {})})
        visited: dict[str, float] = cursor.notes.setdefault("visited", {})
        listed: dict[str, list[str]] = cursor.notes["listed"]
        seen: dict[str, dict[str, float]] = cursor.notes.setdefault("sessions", {})
        ca_file = site_file(site, mine.ca_file) if mine.ca_file else None
        moodle = Moodle(mine.url, read_secret(site, mine.token_file), ca_file)

        activities = {latest_code(records, code): at for code, at in mine.activities.items()}

        def choose(changed: set[str]) -> list[str]:
            stale = {c for c in activities if abs(now - visited.get(c, 0)) > REVISIT_S}
            return [course for course in activities if course in changed | stale]

        def send(course: str) -> None:
            def tell(note: str) -> None:
                say(f"{course}: {note}")

            activity = moodle.activity(activities[course])
            everyone = moodle.students(activity.course)
            users = by_id_number(everyone, tell)
            groups = read_groups(moodle, activities[course], activity, everyone)
            if mine.pull_roster and not dry_run:
                numbers = {user.idnumber.strip().casefold() for user in everyone}
                pull_roster(records, course, users, set(listed.get(course, ())) - numbers, tell)
                listed[course] = sorted(numbers)
            if records.value("SELECT 1 FROM courses WHERE id = ?", [course]):
                listing = list_sessions(records, moodle, activity, seen.setdefault(course, {}))
                by_id = {user.id: user for user in users.values()}
                visit = Visit(records, mine, moodle, activity, groups, listing, by_id, dry_run)
                visit.run(course, tell)
            visited[course] = now

        with closing(moodle):
            send_courses(records, NAME, cursor, choose, send, dry_run=dry_run)
