use super::{Database, Rows, Server, Session};
use crate::redis::{Redis, use_redis};

/// Adds one row to each table that numbers its rows. Each number is under a unique constraint.
const TRADE: &str = "
    INSERT INTO orders DEFAULT VALUES;
    INSERT INTO invoice (tenant_id) VALUES (1), (2);
    INSERT INTO receipt DEFAULT VALUES;
    INSERT INTO waybill DEFAULT VALUES;
    INSERT INTO ticket DEFAULT VALUES;
    INSERT INTO claim DEFAULT VALUES;";

/// A database that an ordinary owner has set up and used: every mode, a source, and both kinds of attachment.
pub struct Shop {
    pub db: Database,
    pub owner: String,
    pub redis: Redis,
}

impl Shop {
    pub fn open(server: &Server) -> Self {
        Self::open_with(server, "")
    }

    /// `options` end its `CREATE EXTENSION`.
    pub fn open_with(server: &Server, options: &str) -> Self {
        let (db, redis) = (server.empty_database(""), Redis::start());
        let owner = db.owner();
        let a = db.connect_as(&owner);
        a.run(&format!("CREATE EXTENSION serialno {options}"));
        a.run(include_str!("shop.sql"));
        db.connect().run(&use_redis(redis.url(), ""));
        a.run("SELECT serialno.define('ticket', mode => 'redis')");
        // Going back gives the counter an offset in Redis.
        a.run("SELECT next_sequences('ticket', 5)");
        a.run("SELECT serialno.forget('ticket')");
        let shop = Self { db, owner, redis };
        shop.trade(&shop.db);
        shop
    }

    /// Takes some numbers of every kind in `db`, which is the shop or a copy of it.
    #[track_caller]
    pub fn trade(&self, db: &Database) {
        let a = db.connect_as(&self.owner);
        (0..3).for_each(|_| a.run(TRADE));
    }

    /// All that a copy must hold, but for the ceilings, which a worker may raise at any time.
    pub fn contents(session: &Session) -> Rows {
        let tables = [
            "serialno.series",
            "serialno.sources",
            "serialno.redis_offset",
            "(SELECT key, CASE mode WHEN 'gapless' THEN last END FROM serialno.counters)",
            "orders",
            "invoice",
            "receipt",
            "waybill",
            "ticket",
            "claim",
        ];
        let rows = |table| session.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1"));
        tables.map(rows).concat()
    }

    /// Asserts that `copy` repeats no number and leaves no gap, and that its source and attachments work.
    #[track_caller]
    pub fn assert_goes_on(&self, copy: &Database) {
        // The copy must know by itself how far it had got.
        self.redis.run("FLUSHALL");
        self.trade(copy);
        let a = copy.connect_as(&self.owner);
        assert!(a.bool("SELECT max(number) = count(*) FROM orders"), "a gap");
        assert_eq!(a.int("SELECT count(*) - count(number) FROM receipt"), 0);
        assert_eq!(
            a.ints("SELECT id FROM invoice WHERE number IS NULL ORDER BY id"),
            [1, 2]
        );
        // Invoice 1 was due before its column was attached.
        let findings = "SELECT concat_ws(' ', key, problem, count)
                        FROM unnest('{invoice,receipt}'::text[]) series, serialno.audit(series)";
        assert_eq!(a.texts(findings), ["invoice:1:2027 unnumbered 1"]);

        a.run("INSERT INTO old_waybill VALUES ('abroad-500')");
        assert_eq!(
            a.text("SELECT next_number('waybill', 'abroad')"),
            "abroad-501"
        );
        a.run("ALTER TABLE invoice RENAME status TO state");
        let post =
            "UPDATE invoice SET state = 'posted', tenant_id = 99 WHERE id = 2 RETURNING number";
        assert_eq!(a.text(post), "INV-2027-000001");
    }

    /// Gives a restored copy the Redis settings, which are in no dump.
    pub fn reconnect_redis(&self, copy: &Database) {
        copy.connect().run(&use_redis(self.redis.url(), ""));
    }
}
