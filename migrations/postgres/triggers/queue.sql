{#- The rows that wait for their transaction's commit. None outlives it. -#}
CREATE UNLOGGED TABLE IF NOT EXISTS serialno_triggers.queue (
  xact          xid8,
  place         bigint,
  relation      oid,
  address       tid,
  col           bigint,
  was_updated   boolean,
  attached      text,
  choice        integer,
  key           text COLLATE "C",
  scope         text,
  day           date,
  chronological boolean,
  PRIMARY KEY (xact, place)
);
CREATE INDEX IF NOT EXISTS queue_address ON serialno_triggers.queue (xact, relation, address)
