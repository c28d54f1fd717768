use rustix::net::{self, AddressFamily, SocketType};
use std::fmt;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};

/// A loopback TCP port that no other test, in any process, gets while this value lives.
///
/// The claim is the UDP port of the same number: it holds across the server's restarts, and the
/// kernel releases it however the test ends.
pub struct Port {
    number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        let claim = |number| {
            let address = SocketAddrV4::new(Ipv4Addr::LOCALHOST, number);
            let _claim = UdpSocket::bind(address).ok()?;
            // A listener would live on in any process that another test is just starting.
            let probe = net::socket(AddressFamily::INET, SocketType::STREAM, None).ok()?;
            net::sockopt::set_socket_reuseaddr(&probe, true).ok()?;
            net::bind(&probe, &address).ok()?;
            Some(Self { number, _claim })
        };
        // Below the range that outgoing connections draw from.
        (0..1000)
            .find_map(|_| claim(fastrand::u16(12_000..32_000)))
            .expect("a free loopback port")
    }

    pub fn number(&self) -> u16 {
        self.number
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(f)
    }
}
