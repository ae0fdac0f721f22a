-- One student can have a template by each model, so that doors at different versions keep their own.
ALTER TABLE shared_enrolments
    ADD COLUMN model text NOT NULL DEFAULT '',  -- empty: known only once it is opened
    ADD COLUMN format integer NOT NULL DEFAULT 1,
    DROP CONSTRAINT shared_enrolments_pkey,
    ADD PRIMARY KEY (student, purpose, model);

-- An expiry is one door's own, and no longer erases anything at another.
DELETE FROM erased_enrolments WHERE reason = 'expired';

-- That a student enrolled, or chose a PIN. It reaches every door, whether or not templates do.
CREATE TABLE choices (
    id text COLLATE "C" PRIMARY KEY,
    student text COLLATE "C" NOT NULL,
    way text NOT NULL,
    withdrawals integer NOT NULL,
    at double precision NOT NULL,
    batch uuid NOT NULL DEFAULT this_batch()
);

-- An administrator's word that a student's templates are wanted until then, in seconds since 1970.
CREATE TABLE extensions (
    student text COLLATE "C",
    until double precision,
    batch uuid NOT NULL DEFAULT this_batch(),
    PRIMARY KEY (student, until)
);

DO $$ BEGIN
    EXECUTE format('GRANT SELECT, INSERT ON choices, extensions TO %I', current_database() || '_doors');
END $$;
