//! MySQL's packets over a stream, and its errors in our terms.

use mysql_common::proto::codec::error::PacketCodecError;
use mysql_common::proto::sync_framed::MySyncFramed;
use socket2::Socket;

use crate::connection::errors;
use crate::connection::socket::{Stream, closed, failure, garbled};
use crate::error::{Error, Result};

/// The most that any server's `max_allowed_packet` can be.
pub const LONGEST_PACKET: u32 = 1 << 30;
const READ_AHEAD: usize = 1 << 16;

pub struct Wire {
    framed: MySyncFramed<Stream>,
    packet: Vec<u8>,
    is_logged_in: bool,
}

impl Wire {
    pub fn new(socket: Socket) -> Self {
        let mut framed = MySyncFramed::new(Stream::Plain(socket));
        framed.codec_mut().max_allowed_packet = LONGEST_PACKET as usize;
        Self {
            framed,
            packet: Vec::new(),
            is_logged_in: false,
        }
    }

    pub fn stream(&self) -> &Stream {
        self.framed.get_ref()
    }

    pub fn secure(self, start: impl FnOnce(Socket) -> Result<Stream>) -> Result<Self> {
        // Whatever else came in plain text must not pass for the server's.
        let (mut unread, unsent, codec, Stream::Plain(socket)) = self.framed.destruct() else {
            return Err(garbled());
        };
        if !unread.is_empty() {
            return Err(garbled());
        }
        unread.reserve(READ_AHEAD);
        Ok(Self {
            framed: MySyncFramed::construct(unread, unsent, codec, start(socket)?),
            ..self
        })
    }

    /// Starts a new exchange.
    pub fn command(&mut self, command: u8, body: &[u8]) -> Result<()> {
        self.is_logged_in = true;
        self.framed.codec_mut().reset_seq_id();
        self.send(&[&[command], body].concat())
    }

    pub fn send(&mut self, mut packet: &[u8]) -> Result<()> {
        self.framed.send(&mut packet).map_err(codec_failure)
    }

    /// The next packet. The server's error is `Err`.
    pub fn receive(&mut self) -> Result<&[u8]> {
        self.packet.clear();
        match self.framed.next_packet(&mut self.packet) {
            Ok(true) => {}
            Ok(false) => return Err(closed()),
            // MySQL's farewell to an idle connection answers no command.
            Err(PacketCodecError::PacketsOutOfSync) if self.is_logged_in => return Err(closed()),
            Err(error) => return Err(codec_failure(error)),
        }
        match &self.packet[..] {
            // Before the login there is no SQLSTATE.
            [0xff, low, high, b'#', _, _, _, _, _, message @ ..]
            | [0xff, low, high, message @ ..] => Err(errors::mysql(
                u16::from_le_bytes([*low, *high]),
                String::from_utf8_lossy(message).into_owned(),
            )),
            packet => Ok(packet),
        }
    }
}

fn codec_failure(error: PacketCodecError) -> Error {
    match error {
        PacketCodecError::Io(error) => failure(error),
        _ => garbled(),
    }
}
