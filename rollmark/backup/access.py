"""Merges what lets a person in: accounts, tokens, cards, PINs and exemptions.

Each takes the state of the copy that has a change to it which the other lacks. If both have one,
the copy that is merged later wins, except that an account which either has removed stays removed.
"""

from rollmark.backup.rules import Merge
from rollmark.records.ways_in import FLAGS, PARTS


def merge_access(merge: Merge) -> None:
    before = merge.records.value("SELECT coalesce(max(rowid), 0) FROM main.access_changes")
    merge.run(
        """CREATE TEMP TABLE changed AS SELECT kind, subject, max(ended) AS ended
        FROM other.access_changes WHERE id NOT IN (SELECT id FROM main.access_changes)
        GROUP BY 1, 2"""
    )
    if "access_changes" in merge.damaged or "audit" in merge.damaged:
        _assume_all_changed(merge)
    merge.run(
        """DELETE FROM temp.changed WHERE kind = 'account'
        AND subject NOT IN (SELECT name FROM main.accounts) AND subject IN (
            SELECT subject FROM main.access_changes WHERE kind = 'account' AND ended
            AND id NOT IN (SELECT id FROM other.access_changes))"""
    )
    _accounts(merge)
    merge.run(f"DELETE FROM main.api_tokens WHERE {_gone(merge, 'token', 'api_tokens', 'id')}")
    merge.copy("api_tokens", f"id IN {_changed('token')}")
    for part in PARTS:
        _part_of_ways_in(merge, part)
    merge.run("DROP TABLE temp.changed")
    # The triggers took all this for new changes.
    merge.run("DELETE FROM main.access_changes WHERE rowid > ?", before)
    merge.copy("access_changes")


def _assume_all_changed(merge: Merge) -> None:
    """The log, or the trail that it was begun from, has gaps. A later copy still has the state."""
    subjects = {"account": ("accounts", "name"), "token": ("api_tokens", "id")}
    subjects |= dict.fromkeys(PARTS, ("ways_in", "student"))
    for kind, (table, key) in subjects.items() if merge.follows else ():
        both = f"SELECT {key} FROM main.{table} UNION SELECT {key} FROM other.{table}"
        merge.run(f"INSERT INTO temp.changed SELECT ?, {key}, 0 FROM ({both})", kind)


def _changed(kind: str, also: str = "1") -> str:
    return f"(SELECT subject FROM temp.changed WHERE kind = '{kind}' AND {also})"


def _gone(merge: Merge, kind: str, table: str, key: str) -> str:
    """Those that the other has removed. In a damaged table, a missing row alone proves nothing."""
    changed = _changed(kind, "ended" if table in merge.damaged else "1")
    return f"{key} IN {changed} AND {key} NOT IN (SELECT {key} FROM other.{table})"


def _accounts(merge: Merge) -> None:
    merge.run(f"DELETE FROM main.accounts WHERE {_gone(merge, 'account', 'accounts', 'name')}")
    names, changed = ", ".join(merge.columns("accounts")), _changed("account")
    # Updated in place, since replacing the row would take its tokens with it.
    merge.run(
        f"""UPDATE main.accounts AS a SET ({names}) = (
            SELECT {names} FROM other.accounts o WHERE o.name = a.name)
        WHERE name IN {changed} AND name IN (SELECT name FROM other.accounts)"""
    )
    merge.copy("accounts", f"name IN {changed}")
    if "account_courses" not in merge.damaged:
        merge.run(f"DELETE FROM main.account_courses WHERE account IN {changed}")
    merge.copy("account_courses", f"account IN {changed}")


def _part_of_ways_in(merge: Merge, part: str) -> None:
    columns = ", ".join(PARTS[part])
    blanks = ", ".join("0" if name in FLAGS else "NULL" for name in PARTS[part])
    theirs = f"FROM other.ways_in WHERE student IN {_changed(part)}"
    stale = f"{_gone(merge, part, 'ways_in', 'student')} OR student IN (SELECT student {theirs})"
    if part == "card":  # also whoever had a card that has passed to one of them
        stale += f" OR card_digest IN (SELECT card_digest {theirs})"
    merge.run(f"UPDATE main.ways_in SET ({columns}) = ({blanks}) WHERE {stale}")
    arriving = ", ".join(f"excluded.{name}" for name in PARTS[part])
    merge.run(
        f"""INSERT INTO main.ways_in (student, {columns})
        SELECT student, {columns} {theirs} AND student IN (SELECT id FROM main.students)
        ON CONFLICT (student) DO UPDATE SET ({columns}) = ({arriving})"""
    )
