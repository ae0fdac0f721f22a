"""Uploaded sheets that a lecturer is still reviewing, sealed."""

from collections.abc import Sequence
from dataclasses import dataclass

from rollmark.errors import InputError, NotFoundError
from rollmark.records.database import Records

KEPT_HOURS = 24
KEPT_S = KEPT_HOURS * 3600
GONE = (
    "That review has been confirmed or erased. A review is erased after "
    f"{KEPT_HOURS} hours, or when a student of its course withdraws consent."
)


@dataclass(frozen=True, slots=True)
class SavedReview:
    id: str
    course: str
    account: str
    at: float  # of the upload
    revision: int = 0

    @property
    def erase_at(self) -> float:
        return self.at + KEPT_S


def label(review: str, page: int | None = None) -> str:
    return f"sheet review {review}" if page is None else f"page {page} of sheet review {review}"


def add_review(
    records: Records, saved: SavedReview, state: bytes, pages: Sequence[bytes], known: int
) -> None:
    """`known` is the `withdrawals_known` from before its pages were read."""
    key = records.key
    with records.writing() as sql:
        if records.value(
            """SELECT 1 FROM sync_withdrawals w JOIN memberships m USING (student)
            WHERE w.rowid > ? AND purpose = 'signature' AND course = ?""",
            [known, saved.course],
        ):
            raise InputError("A student withdrew consent while this was read. Upload it again.")
        sealed = key.seal(state, label(saved.id))
        sql.execute(
            "INSERT INTO sheet_reviews VALUES (?, ?, ?, ?, ?, ?)",
            [saved.id, saved.course, saved.account, saved.at, saved.revision, sealed],
        )
        sql.executemany(
            "INSERT INTO sheet_review_pictures VALUES (?, ?, ?)",
            ((saved.id, n, key.seal(page, label(saved.id, n))) for n, page in enumerate(pages)),
        )


def reviews_of(records: Records, account: str) -> list[SavedReview]:
    """The latest first, without those that are past their time."""
    rows = records.rows(
        """SELECT id, course, account, at, revision FROM sheet_reviews
        WHERE account = ? AND abs(at - ?) < ? ORDER BY rowid DESC""",
        [account, records.now(), KEPT_S],
    )
    return [SavedReview(*row) for row in rows]


def open_state(records: Records, saved: SavedReview) -> bytes:
    sql = "SELECT sealed FROM sheet_reviews WHERE id = ?"
    return _opened(records, records.value(sql, [saved.id]), label(saved.id))


def open_page(records: Records, saved: SavedReview, page: int) -> bytes:
    sql = "SELECT sealed FROM sheet_review_pictures WHERE review = ? AND page = ?"
    return _opened(records, records.value(sql, [saved.id, page]), label(saved.id, page))


def save_state(records: Records, saved: SavedReview, state: bytes) -> None:
    """As the next revision. One that has been erased meanwhile stays so."""
    sealed = records.key.seal(state, label(saved.id))
    update = "UPDATE sheet_reviews SET sealed = ?, revision = revision + 1"
    _change(records, saved, update, sealed)


def delete_review(records: Records, saved: SavedReview) -> None:
    _change(records, saved, "DELETE FROM sheet_reviews")


def erase_old_reviews(records: Records, now: float) -> int:
    """Also those from a date that has turned out to be ahead."""
    with records.writing() as sql:
        erase = "DELETE FROM sheet_reviews WHERE abs(at - ?) >= ?"
        return sql.execute(erase, [now, KEPT_S]).rowcount


def _change(records: Records, saved: SavedReview, statement: str, *values: bytes) -> None:
    with records.writing() as sql:
        which = [*values, saved.id, saved.revision]
        if not sql.execute(f"{statement} WHERE id = ? AND revision = ?", which).rowcount:
            raise NotFoundError(GONE)


def _opened(records: Records, sealed: bytes | None, under: str) -> bytes:
    if sealed is None:
        raise NotFoundError(GONE)
    return records.key.open(sealed, under)
