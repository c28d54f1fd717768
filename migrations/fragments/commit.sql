-- A procedure never starts a transaction: KILL QUERY runs no handler and would leave it open, for
-- later calls to join and lose. With autocommit on, each statement is safe by itself.
IF NOT (v_joined OR @@autocommit) THEN $1 AND NO CHAIN NO RELEASE; END IF
