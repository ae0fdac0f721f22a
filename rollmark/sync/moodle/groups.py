"""For which groups an activity takes new sessions, and who is in them."""

from dataclasses import dataclass

from rollmark.records.lectures import Lecture
from rollmark.sync.moodle.client import Activity, Moodle, User
from rollmark.sync.moodle.refusals import RefusalError

NO_GROUPS, SEPARATE_GROUPS, VISIBLE_GROUPS = 0, 1, 2
EVERYONE = 0  # the group of a common session


@dataclass(slots=True)
class Groups:
    mode: int
    by_name: dict[str, int]  # in folded case
    expected: set[int]  # those that `mode` allows
    possible: set[int]  # those that Moodle is not known to refuse

    def own(self, lecture: Lecture) -> int | None:
        """The lecture's group in Moodle, if Moodle has one of that name."""
        return self.by_name.get(lecture.group.casefold()) if lecture.group else EVERYONE

    def wants_common(self, lecture: Lecture) -> bool:
        """Whether a common session suits the lecture better than a group's."""
        return self.mode == NO_GROUPS if lecture.group else self.mode != SEPARATE_GROUPS

    def for_new_session(self, lecture: Lecture, user: User, *, first: bool) -> int | None:
        """The group for which to add a session that lists the user. `first`: it has none yet."""
        own = self.own(lecture)
        if not lecture.group:
            options = [EVERYONE] * first + sorted(group.id for group in user.groups)
        elif not first:
            options = []
        elif own is None:  # where groups are in use, a name that is not among them is a mistake
            options = [] if self.mode == VISIBLE_GROUPS and self.by_name else [EVERYONE]
        else:
            options = [own, EVERYONE]
        options.sort(key=lambda group: group not in self.expected)
        return next((group for group in options if group in self.possible), None)


def read_groups(moodle: Moodle, module: int, activity: Activity, users: list[User]) -> Groups:
    """Also adds to `users` the activity's groups that the course's list leaves out."""
    listed = {group.id for user in users for group in user.groups}
    try:
        mode, allowed = moodle.group_mode(module), moodle.allowed_groups(module)
    except RefusalError:
        # The service lacks these two functions. The course may overrule the activity's own mode,
        # and its grouping is unknown, so only Moodle's refusals can rule a group out.
        mode, expected = activity.groupmode, _allowed_by(activity.groupmode, listed)
        possible = {EVERYONE, *listed}
    else:
        expected = _allowed_by(mode, {group.id for group in allowed})
        possible = set(expected)
        for group in allowed:  # the list has only the groups of the course's default grouping
            if group.id in expected - listed:
                members = {user.id for user in moodle.students(activity.course, group.id)}
                for user in users:
                    user.groups += [group] if user.id in members else []
    by_name = {
        name.casefold(): group.id for user in users for group in user.groups for name in group.names
    }
    return Groups(mode, by_name, expected, possible)


def _allowed_by(mode: int, groups: set[int]) -> set[int]:
    return {NO_GROUPS: {EVERYONE}, SEPARATE_GROUPS: groups}.get(mode, {EVERYONE, *groups})
