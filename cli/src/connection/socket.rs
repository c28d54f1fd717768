//! Reaching a server: its addresses, and a stream to one of them.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use openssl::ssl::SslStream;
use socket2::{Domain, SockAddr, Socket, TcpKeepalive, Type};

use super::tls;
use crate::error::{Error, Result};

#[derive(Clone)]
pub enum Server {
    Tcp {
        /// The name that its certificate must have.
        host: String,
        /// Where to find it: `host`, unless an address is given too.
        address: String,
        port: u16,
    },
    Unix(PathBuf),
}

/// How long to wait for a server that says nothing.
#[derive(Clone)]
pub struct Timeouts {
    /// For each address, and each step of logging in.
    pub connect: Option<Duration>,
    pub keepalive: Option<TcpKeepalive>,
    pub unacknowledged: Option<Duration>,
}

/// One of the addresses that a server's name stands for.
pub struct Address<'a> {
    pub server: &'a Server,
    address: SockAddr,
}

pub enum Stream {
    Plain(Socket),
    Tls(SslStream<Socket>),
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Some(Duration::from_secs(30)),
            keepalive: Some(TcpKeepalive::new()),
            unacknowledged: None,
        }
    }
}

impl Server {
    pub fn host(&self) -> &str {
        match self {
            Self::Tcp { host, .. } => host,
            Self::Unix(_) => "localhost",
        }
    }

    fn addresses(&self) -> io::Result<Vec<SockAddr>> {
        Ok(match self {
            Self::Tcp { address, port, .. } => (address.as_str(), *port)
                .to_socket_addrs()?
                .map(<SockAddr as From<SocketAddr>>::from)
                .collect(),
            Self::Unix(path) => vec![SockAddr::unix(path)?],
        })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port, .. } if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp { host, port, .. } => write!(f, "{host}:{port}"),
            Self::Unix(path) => write!(f, "[{}]", path.display()),
        }
    }
}

/// What `attempt` makes of the first address that is within reach. A server that answers and
/// refuses ends the search, as it does libpq's.
pub fn first_reachable<T>(
    servers: &[Server],
    mut attempt: impl FnMut(&Address) -> Result<T>,
) -> Result<T> {
    let mut causes = Vec::new();
    for server in servers {
        let about = |error: Error| match servers {
            [_] => error,
            _ => error.during(server),
        };
        let addresses = server.addresses().unwrap_or_else(|error| {
            causes.push(about(failure(error)).message);
            Vec::new()
        });
        for address in addresses {
            match attempt(&Address { server, address }).map_err(about) {
                Err(error) if error.kind == crate::error::ErrorKind::Unreachable => {
                    causes.push(error.message);
                }
                result => return result,
            }
        }
    }
    causes.dedup();
    Err(Error::unreachable(causes.join("; ")))
}

impl Address<'_> {
    pub fn is_local(&self) -> bool {
        self.address.is_unix()
    }

    /// Reads and writes time out until [`Stream::wait_forever`].
    pub fn connect(&self, timeouts: &Timeouts) -> Result<Socket> {
        let connect = || {
            let socket = Socket::new(self.address.domain(), Type::STREAM, None)?;
            socket.set_read_timeout(timeouts.connect)?;
            socket.set_write_timeout(timeouts.connect)?;
            if self.address.domain() == Domain::UNIX {
                return socket.connect(&self.address).map(|()| socket);
            }
            socket.set_tcp_nodelay(true)?;
            if let Some(keepalive) = &timeouts.keepalive {
                socket.set_tcp_keepalive(keepalive)?;
            }
            #[cfg(target_os = "linux")]
            socket.set_tcp_user_timeout(timeouts.unacknowledged)?;
            match timeouts.connect {
                Some(timeout) => socket.connect_timeout(&self.address, timeout)?,
                None => socket.connect(&self.address)?,
            }
            Ok(socket)
        };
        connect().map_err(failure)
    }
}

impl Stream {
    pub fn wait_forever(&self) -> Result<()> {
        let socket = match self {
            Self::Plain(socket) => socket,
            Self::Tls(stream) => stream.get_ref(),
        };
        socket.set_read_timeout(None).map_err(failure)?;
        socket.set_write_timeout(None).map_err(failure)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(socket) => socket.read(buffer),
            Self::Tls(stream) => stream.read(buffer),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(socket) => socket.write(buffer),
            // A server that refuses the client's certificate hangs up, and its reason waits to be read.
            Self::Tls(stream) => stream.write(buffer).map_err(|error| match error.kind() {
                ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
                    stream.read(&mut [0]).err().unwrap_or(error)
                }
                _ => error,
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A failure to reach, read or write a server.
pub fn failure(error: io::Error) -> Error {
    if let Some(error) = error.get_ref().and_then(|it| it.downcast_ref()) {
        return tls::failure(error);
    }
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => silence(),
        ErrorKind::UnexpectedEof => closed(),
        _ => Error::unreachable(error.to_string()),
    }
}

pub fn silence() -> Error {
    Error::unreachable("the server does not answer")
}

pub fn closed() -> Error {
    Error::unreachable("the server closed the connection")
}

/// The server sent what its protocol does not allow there.
pub fn garbled() -> Error {
    Error::new(
        "the server's answer is not in the protocol that the URL names",
        "Check that the URL's scheme and port are those of the server.",
    )
}
