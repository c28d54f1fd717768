-- A locking read sees the newest definition, and keeps it until the transaction ends.
-- The collation ignores trailing spaces, but "a :1" is no key of the series "a".
serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE
