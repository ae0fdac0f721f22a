-- An uploaded sheet that a lecturer is still reviewing. No backup holds these two tables' rows.
CREATE TABLE sheet_reviews (
    id TEXT PRIMARY KEY,
    course TEXT NOT NULL REFERENCES courses,
    account TEXT NOT NULL,
    at REAL NOT NULL,
    revision INTEGER NOT NULL,
    sealed BLOB NOT NULL  -- what was read, and what the lecturer has decided
) STRICT;

-- Apart from the review, so that saving a decision does not write them again.
CREATE TABLE sheet_review_pictures (
    review TEXT NOT NULL REFERENCES sheet_reviews ON DELETE CASCADE,
    page INTEGER NOT NULL,
    sealed BLOB NOT NULL,
    PRIMARY KEY (review, page)
) STRICT;

-- A signature may be anywhere on a page, so a withdrawal erases every review of the student's
-- courses. As a trigger, it also covers those that arrive by sync.
CREATE TRIGGER sheet_reviews_leave_with_consent AFTER INSERT ON sync_withdrawals
WHEN new.purpose = 'signature'
BEGIN
    DELETE FROM sheet_reviews
    WHERE course IN (SELECT course FROM memberships WHERE student = new.student);
END;

-- The ids inside a review are sealed, and cannot follow a student who is given another.
CREATE TRIGGER sheet_reviews_leave_with_an_id AFTER UPDATE OF student ON memberships
BEGIN DELETE FROM sheet_reviews WHERE course = old.course; END;
