//! The ways in which an edition can fill a column: each mode, with and without `at_commit`.

use super::{AT_COMMIT, Edition, Site, invoices_with};
use crate::redis::{Redis, use_redis};

#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub mode: &'static str,
    pub at_commit: bool,
}

impl Way {
    pub fn is_gapless(self) -> bool {
        self.mode == "gapless"
    }

    /// The field of the series that chooses it.
    pub fn series(self) -> String {
        format!("mode = '{}'\n", self.mode)
    }

    /// The field of the attachment that chooses it.
    pub fn attachment(self) -> &'static str {
        if self.at_commit { AT_COMMIT } else { "" }
    }

    /// The file that attaches invoices this way, with more fields of the attachment.
    pub fn invoices(self, attachment: &str) -> String {
        invoices_with(
            &self.series(),
            &format!("{}{attachment}", self.attachment()),
        )
    }
}

impl Site {
    /// Runs `test` for each way that this edition has, each time in a new database.
    pub fn in_each_way(&self, test: impl Fn(&Site, Way)) {
        self.in_each_gapless_way(&test);
        self.in_each_other_way(&test);
    }

    pub fn in_each_gapless_way(&self, test: impl Fn(&Site, Way)) {
        self.in_way("gapless", false, &test);
        if self.is_postgres() {
            self.another().in_way("gapless", true, &test);
        }
    }

    pub fn in_each_other_way(&self, test: impl Fn(&Site, Way)) {
        self.another().in_way("concurrent", false, &test);
        if self.is_postgres() {
            self.another().in_way("concurrent", true, &test);
        }
        if self.edition == Edition::Extension {
            let (site, redis) = (self.another(), Redis::start());
            site.postgres_database()
                .0
                .connect()
                .run(&use_redis(redis.url(), ""));
            site.in_way("redis", false, &test);
        }
    }

    fn in_way(&self, mode: &'static str, at_commit: bool, test: impl Fn(&Site, Way)) {
        let way = Way { mode, at_commit };
        eprintln!("{way:?}");
        test(self, way);
    }
}
