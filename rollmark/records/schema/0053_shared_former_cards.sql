-- The number, sealed as in `ways_in`, so that sync can tell the other doors of a lost card.
ALTER TABLE former_cards ADD COLUMN sealed BLOB;

DROP TRIGGER card_ended;
CREATE TRIGGER card_ended AFTER UPDATE OF card_digest ON ways_in
WHEN old.card_digest IS NOT new.card_digest AND old.card_digest NOT NULL BEGIN
    INSERT INTO former_cards VALUES (new.student, old.card_digest, old.sealed_card)
    ON CONFLICT DO UPDATE SET sealed = coalesce(sealed, excluded.sealed);
END;
