{# The errors that several routines raise. #}

CREATE OR REPLACE FUNCTION serialno.fail(code text, message text, hint text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = code, MESSAGE = message, HINT = hint;
END $$;
COMMENT ON FUNCTION serialno.fail IS 'Raises an error from within an expression.';

CREATE OR REPLACE FUNCTION serialno.refuse_null(argument text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RAISE null_value_not_allowed USING
        MESSAGE = format('the argument %s is null', argument),
        HINT = 'Pass a value. Text joined with || is null if any part of it is.';
END $$;
COMMENT ON FUNCTION serialno.refuse_null IS 'Raises the error for a null argument.';

CREATE OR REPLACE FUNCTION serialno.refuse_key(key text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF key IS NULL THEN
        RETURN serialno.refuse_null('key');
    END IF;
    RAISE string_data_right_truncation USING
        MESSAGE = format('key "%s..." is longer than {{ max_key }} characters', left(key, 40)),
        HINT = 'Use a shorter key, such as an id in place of a name.';
END $$;
COMMENT ON FUNCTION serialno.refuse_key IS 'Raises the error for a key that is null or too long.';

CREATE OR REPLACE FUNCTION serialno.refuse_stale(series text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('series "%s" is not defined as it was when its routines and triggers were made', series),
        HINT = 'Run serialno apply. After a restore of data alone, or on a subscriber, serialno migrate is enough.';
END $$;
COMMENT ON FUNCTION serialno.refuse_stale IS 'Raises the error for compiled code that has lost its definition.';

CREATE OR REPLACE FUNCTION serialno.refuse_snapshot(subject text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RAISE serialization_failure USING
        MESSAGE = format('could not serialize access, since "%s" has changed', subject),
        HINT = 'Try the transaction again.';
END $$;
COMMENT ON FUNCTION serialno.refuse_snapshot IS 'Raises the error for a snapshot that is too old to count from.';
