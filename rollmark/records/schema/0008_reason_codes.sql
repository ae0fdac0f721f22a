-- A cause is now a reason code with its values, as JSON. Those stored as words keep their words.
UPDATE reviews SET cause = json_object('code', 'as-written', 'text', cause);
UPDATE failed_tries SET cause = json_object('code', 'as-written', 'text', cause);
