//! PostgreSQL's messages over a stream, and its errors in our terms.

use std::io::{self, Read, Write};

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorFields, Message};

use crate::connection::errors;
use crate::connection::socket::{Stream, closed, failure, garbled};
use crate::error::{Error, Result};

/// No message of a login is longer. Another protocol's greeting may read as one that is.
const LONGEST_AT_LOGIN: usize = 1 << 20;

pub struct Wire {
    pub stream: Stream,
    pub notices: Vec<String>,
    pub is_logged_in: bool,
    received: BytesMut,
    chunk: Box<[u8]>,
}

impl Wire {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            notices: Vec::new(),
            is_logged_in: false,
            received: BytesMut::new(),
            chunk: vec![0; 1 << 16].into(),
        }
    }

    pub fn send(&mut self, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Result<()> {
        let mut messages = BytesMut::new();
        write(&mut messages).map_err(|error| {
            let hint = "Remove the character U+0000, which PostgreSQL's text cannot hold.";
            Error::new(format!("cannot send the statement: {error}"), hint)
        })?;
        self.stream.write_all(&messages).map_err(failure)
    }

    /// The next message that answers a request. The server's error is `Err`.
    pub fn receive(&mut self) -> Result<Message> {
        loop {
            if let ([_, a, b, c, d, ..], false) = (&self.received[..], self.is_logged_in)
                && u32::from_be_bytes([*a, *b, *c, *d]) as usize > LONGEST_AT_LOGIN
            {
                return Err(garbled());
            }
            match Message::parse(&mut self.received).map_err(|_| garbled())? {
                Some(Message::ErrorResponse(body)) => {
                    let [code, message, hint] = fields(body.fields(), *b"CMH");
                    return Err(errors::postgres(&code, message, &hint));
                }
                Some(Message::NoticeResponse(body)) => {
                    let notice = match fields(body.fields(), *b"MH") {
                        [message, hint] if hint.is_empty() => message,
                        [message, hint] => format!("{message}. {hint}"),
                    };
                    self.notices.push(notice);
                }
                Some(Message::ParameterStatus(_) | Message::NotificationResponse(_)) => {}
                Some(message) => return Ok(message),
                None => match self.stream.read(&mut self.chunk) {
                    Ok(0) => return Err(closed()),
                    Ok(length) => self.received.extend_from_slice(&self.chunk[..length]),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(failure(error)),
                },
            }
        }
    }
}

fn fields<const N: usize>(mut fields: ErrorFields, kinds: [u8; N]) -> [String; N] {
    let mut values = [const { String::new() }; N];
    while let Ok(Some(field)) = fields.next() {
        if let Some(n) = kinds.iter().position(|&kind| kind == field.type_()) {
            values[n] = String::from_utf8_lossy(field.value_bytes()).into_owned();
        }
    }
    values
}
