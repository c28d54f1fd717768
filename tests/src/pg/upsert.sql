-- Laid out like serialno.sequence, so that only the way of counting differs.
CREATE TABLE plain_sequence (
    key        varchar(191) COLLATE "C" PRIMARY KEY,
    current_no bigint NOT NULL,
    step       bigint NOT NULL DEFAULT 1
) WITH (fillfactor = 50);

CREATE FUNCTION upsert(counter text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    number bigint;
BEGIN
    INSERT INTO plain_sequence AS s VALUES (counter, 1, 1)
    ON CONFLICT (key) DO UPDATE
        SET current_no = CASE WHEN s.current_no + s.step > 999999 THEN 1 ELSE s.current_no + s.step END
    RETURNING s.current_no INTO number;
    RETURN number;
END
$$;
