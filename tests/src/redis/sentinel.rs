use super::{Access, PASSWORD, Redis};
use crate::{wait_for, wait_until};

/// A primary, its replica, and two sentinels that watch them as the service `numbers`.
///
/// The sentinels fail over only when told to, so a busy machine cannot set one off.
pub struct Sentinels {
    pub sentinels: [Redis; 2],
    pub nodes: [Redis; 2],
    url: String,
}

impl Sentinels {
    pub fn start(access: Access) -> Self {
        let primary = Redis::start_with(access, &["repl-diskless-sync-delay 0"]);
        let port = primary.port();
        let replica = Redis::start_with(access, &[&format!("replicaof 127.0.0.1 {port}")]);
        replica.wait_synced();

        let mut settings = format!(
            "sentinel monitor numbers 127.0.0.1 {port} 2\n\
             sentinel down-after-milliseconds numbers 600000\n"
        );
        let mut parameters = Vec::new();
        if access.password {
            settings += &format!("sentinel auth-pass numbers {PASSWORD}");
            parameters.push(format!("sentinel_password={PASSWORD}"));
        }
        let sentinels = [(); 2].map(|()| Redis::launch(access, &[&settings], &["--sentinel"]));
        // Only the primary can tell them, and a test may be about to stop it.
        for sentinel in &sentinels {
            wait_until("the sentinel to know the replica", || {
                let state: String = sentinel.query("INFO sentinel");
                state.contains("slaves=1")
            });
        }
        Self {
            url: access.url("+sentinel", &sentinels, "/numbers", &parameters),
            sentinels,
            nodes: [primary, replica],
        }
    }

    /// What to give `serialno.use_redis`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Promotes the replica, and waits until every sentinel names it.
    pub fn fail_over(&self) {
        wait_for("a sentinel to know the replica", || {
            let words = ["SENTINEL", "FAILOVER", "numbers"];
            self.sentinels[0].ask::<()>(&words).ok()
        });
        for sentinel in &self.sentinels {
            wait_until("the sentinel to name the new primary", || {
                let (_, port): (String, u16) =
                    sentinel.query("SENTINEL get-master-addr-by-name numbers");
                port == self.nodes[1].port()
            });
        }
    }
}
