//! A loopback port that passes connections on to a server, until it is told to cut them.

use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

pub struct Relay {
    port: u16,
    open: Arc<Mutex<Vec<Weak<TcpStream>>>>,
}

impl Relay {
    pub fn to(server: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("listen");
        let port = listener.local_addr().expect("an address").port();
        let relay = Self {
            port,
            open: Arc::default(),
        };
        let open = Arc::clone(&relay.open);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Ok(server) = TcpStream::connect((Ipv4Addr::LOCALHOST, server)) {
                    let (client, server) = (Arc::new(client), Arc::new(server));
                    open.lock().expect("the list").push(Arc::downgrade(&client));
                    pass(Arc::clone(&client), Arc::clone(&server));
                    pass(server, client);
                }
            }
        });
        relay
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Drops every connection, with whatever is on its way. False if there was none.
    pub fn cut(&self) -> bool {
        let mut open = self.open.lock().expect("the list");
        let cut = |client: &Arc<TcpStream>| client.shutdown(Shutdown::Both).is_ok();
        open.drain(..)
            .filter_map(|client| client.upgrade())
            .filter(cut)
            .count()
            > 0
    }
}

fn pass(from: Arc<TcpStream>, to: Arc<TcpStream>) {
    // Any error here means that one side is gone, and the other only needs to hear of it.
    thread::spawn(move || {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut &*from, &mut &*to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
