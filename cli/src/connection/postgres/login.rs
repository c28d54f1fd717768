//! From an address to a PostgreSQL session, by libpq's steps.

use std::io::{Read, Write};

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::backend::{AuthenticationSaslBody, Message};
use postgres_protocol::message::frontend;

use super::protection::Need;
use super::settings::Settings;
use super::wire::Wire;
use crate::connection::socket::{Address, Stream, failure, garbled};
use crate::connection::tls::{self, Mode};
use crate::error::{Error, ErrorKind, Result};

pub fn log_in(settings: &Settings, address: &Address) -> Result<Wire> {
    let mode = match address.is_local() {
        true => Mode::Disable,
        false => settings.tls.mode,
    };
    let mut login = Login {
        settings,
        address,
        tried_tls: false,
    };
    let mut wire = match login.attempt(mode >= Mode::Prefer) {
        Err(first)
            if first.kind != ErrorKind::Unreachable
                && (mode == Mode::Allow || (mode == Mode::Prefer && login.tried_tls)) =>
        {
            let other = if login.tried_tls { "without" } else { "with" };
            login.attempt(!login.tried_tls).map_err(|second| {
                let mut error = first;
                if second.message != error.message {
                    error.message += &format!("; {other} TLS: {}", second.message);
                }
                error
            })?
        }
        result => result?,
    };
    while !matches!(wire.receive()?, Message::ReadyForQuery(_)) {}
    wire.is_logged_in = true;
    Ok(wire)
}

struct Login<'a> {
    settings: &'a Settings,
    address: &'a Address<'a>,
    tried_tls: bool,
}

impl Login<'_> {
    fn attempt(&mut self, with_tls: bool) -> Result<Wire> {
        let settings = self.settings;
        let mut wire = Wire::new(self.stream(with_tls)?);
        let parameters = [
            ("user", &*settings.user),
            ("database", &settings.database),
            ("application_name", &settings.application),
            // Poolers keep these for each client, and refuse most others.
            ("client_encoding", "UTF8"),
            ("DateStyle", "ISO, MDY"),
            ("TimeZone", "UTC"),
            ("standard_conforming_strings", "on"),
        ];
        let options = settings.options.as_deref().map(|it| ("options", it));
        wire.send(|out| frontend::startup_message(parameters.into_iter().chain(options), out))?;

        let password = || settings.password(self.address.server);
        match wire.receive()? {
            Message::AuthenticationOk => return self.allow("none", false).map(|()| wire),
            Message::AuthenticationCleartextPassword => {
                self.allow("password", false)?;
                let password = password()?;
                wire.send(|out| frontend::password_message(password.as_bytes(), out))?;
            }
            Message::AuthenticationMd5Password(body) => {
                self.allow("md5", false)?;
                let hash = md5_hash(
                    settings.user.as_bytes(),
                    password()?.as_bytes(),
                    body.salt(),
                );
                wire.send(|out| frontend::password_message(hash.as_bytes(), out))?;
            }
            Message::AuthenticationSasl(body) => self.scram(&mut wire, &body)?,
            Message::AuthenticationGss | Message::AuthenticationSspi => {
                return Err(unsupported("Kerberos"));
            }
            _ => return Err(garbled()),
        }
        match wire.receive()? {
            Message::AuthenticationOk => Ok(wire),
            _ => Err(garbled()),
        }
    }

    fn stream(&mut self, with_tls: bool) -> Result<Stream> {
        let settings = self.settings;
        let mut socket = self.address.connect(&settings.timeouts)?;
        if !with_tls {
            return Ok(Stream::Plain(socket));
        }
        if !settings.starts_with_tls {
            let (mut request, mut answer) = (BytesMut::new(), [0]);
            frontend::ssl_request(&mut request);
            socket.write_all(&request).map_err(failure)?;
            // One byte only: whatever else came in plain text must not pass for the server's.
            socket.read_exact(&mut answer).map_err(failure)?;
            match &answer {
                b"S" => {}
                b"N" if settings.tls.mode < Mode::Require => return Ok(Stream::Plain(socket)),
                b"N" => return Err(tls::not_offered()),
                b"E" => return Err(Error::unreachable("the server cannot start a session")),
                _ => return Err(garbled()),
            }
        }
        // A file of ours that is unusable is no reason to go on in plain text.
        let context = settings.tls.context()?;
        self.tried_tls = true;
        (settings.tls).start(&context, socket, self.address.server.host())
    }

    /// Comes before anything is sent that depends on the password.
    fn allow(&self, method: &str, is_bound: bool) -> Result<()> {
        let asked = format!("the server's way to log in is \"{method}\"");
        if !self.settings.methods.contains(&method) {
            let message = format!("{asked}, which require_auth does not allow");
            return Err(Error::new(message, "Check the server's pg_hba.conf."));
        }
        if self.settings.channel_binding == Need::Require && !is_bound {
            return Err(Error::new(
                format!("channel binding is required, but {asked} without it"),
                "It needs TLS and a scram-sha-256 password. Or use sslmode=verify-full in its place.",
            ));
        }
        Ok(())
    }

    fn scram(&self, wire: &mut Wire, offer: &AuthenticationSaslBody) -> Result<()> {
        let offered: Vec<&str> = offer.mechanisms().collect().map_err(|_| garbled())?;
        let wants_binding = self.settings.channel_binding != Need::Disable;
        let (mechanism, binding) = match tls::end_point(&wire.stream).filter(|_| wants_binding) {
            Some(hash) if offered.contains(&SCRAM_SHA_256_PLUS) => (
                SCRAM_SHA_256_PLUS,
                ChannelBinding::tls_server_end_point(hash),
            ),
            _ if !offered.contains(&SCRAM_SHA_256) => return Err(unsupported(&offered.join(", "))),
            Some(_) => (SCRAM_SHA_256, ChannelBinding::unrequested()),
            None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
        };
        self.allow("scram-sha-256", mechanism == SCRAM_SHA_256_PLUS)?;
        let password = self.settings.password(self.address.server)?;
        let impostor = |error| {
            let message = format!("the server did not prove that it knows the password: {error}");
            Error::new(message, "Check the URL's host and port.")
        };

        let mut scram = ScramSha256::new(password.as_bytes(), binding);
        wire.send(|out| frontend::sasl_initial_response(mechanism, scram.message(), out))?;
        let Message::AuthenticationSaslContinue(challenge) = wire.receive()? else {
            return Err(garbled());
        };
        scram.update(challenge.data()).map_err(impostor)?;
        wire.send(|out| frontend::sasl_response(scram.message(), out))?;
        let Message::AuthenticationSaslFinal(proof) = wire.receive()? else {
            return Err(garbled());
        };
        scram.finish(proof.data()).map_err(impostor)
    }
}

fn unsupported(method: &str) -> Error {
    Error::new(
        format!("the server asks to log in by {method}, which the command cannot do"),
        "Use a role with a password or a client certificate.",
    )
}
