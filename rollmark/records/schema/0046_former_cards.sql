-- The cards that each student once had, so that importing an old list revives no lost card.
CREATE TABLE former_cards (
    student TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (student, digest)
) STRICT;

CREATE TRIGGER card_ended AFTER UPDATE OF card_digest ON ways_in
WHEN old.card_digest IS NOT new.card_digest AND old.card_digest NOT NULL BEGIN
    INSERT INTO former_cards VALUES (new.student, old.card_digest) ON CONFLICT DO NOTHING;
END;
