//! From an address to a MySQL session.

use mysql_common::constants::CapabilityFlags as Can;
use mysql_common::io::ParseBuf;
use mysql_common::packets::{
    AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest,
};
use mysql_common::proto::MySerialize;
use mysql_common::scramble::{scramble_native, scramble_sha256};
use openssl::rsa::{Padding, Rsa};

use super::settings::Settings;
use super::wire::{LONGEST_PACKET, Wire};
use crate::connection::socket::{Address, Stream, garbled};
use crate::connection::tls::{self, Mode};
use crate::error::{Error, Result};

const CAPABILITIES: Can = Can::CLIENT_LONG_PASSWORD
    .union(Can::CLIENT_FOUND_ROWS)
    .union(Can::CLIENT_CONNECT_WITH_DB)
    .union(Can::CLIENT_PROTOCOL_41)
    .union(Can::CLIENT_TRANSACTIONS)
    .union(Can::CLIENT_SECURE_CONNECTION)
    .union(Can::CLIENT_MULTI_STATEMENTS)
    .union(Can::CLIENT_MULTI_RESULTS)
    .union(Can::CLIENT_PLUGIN_AUTH);
const UTF8MB4: u8 = 45;

pub fn log_in(settings: &Settings, address: &Address) -> Result<Wire> {
    let mut wire = Wire::new(address.connect(&settings.timeouts)?);
    let greeting = ParseBuf(wire.receive()?).parse::<HandshakePacket>(());
    let greeting = greeting.map_err(|_| garbled())?.into_owned();

    let mut capabilities = CAPABILITIES;
    let is_offered = greeting.capabilities().contains(Can::CLIENT_SSL);
    let with_tls = match settings.tls.mode {
        Mode::Disable => false,
        Mode::Allow | Mode::Prefer => is_offered && !address.is_local(),
        _ if is_offered => true,
        _ => return Err(tls::not_offered()),
    };
    if with_tls {
        capabilities |= Can::CLIENT_SSL;
        wire.send(&bytes(&SslRequest::new(
            capabilities,
            LONGEST_PACKET,
            UTF8MB4,
        )))?;
        let context = settings.tls.context()?;
        wire = wire.secure(|socket| settings.tls.start(&context, socket, address.server.host()))?;
    }

    let mut login = Login {
        settings,
        is_private: address.is_local() || matches!(wire.stream(), Stream::Tls(_)),
        nonce: greeting.nonce(),
        plugin: match greeting.auth_plugin() {
            Some(AuthPlugin::CachingSha2Password) => AuthPlugin::CachingSha2Password,
            _ => AuthPlugin::MysqlNativePassword,
        },
    };
    wire.send(&bytes(&HandshakeResponse::new(
        Some(login.first_answer()?),
        (5, 7, 0),
        Some(settings.user.as_bytes()),
        Some(settings.database.as_bytes()),
        Some(login.plugin.clone()),
        capabilities,
        None,
        LONGEST_PACKET,
    )))?;
    loop {
        let answer = match wire.receive()? {
            [0, ..] => return Ok(wire),
            packet @ [0xfe, _, ..] => {
                let request = ParseBuf(packet).parse::<AuthSwitchRequest>(());
                let request = request.map_err(|_| garbled())?;
                login.plugin = request.auth_plugin().into_owned();
                login.nonce = request.plugin_data().into();
                login.first_answer()?
            }
            // caching_sha2_password knows the password's hash, or else wants the password.
            [1, 3] => continue,
            [1, 4] => login.password_or_ask_for_key(2),
            [1, key @ ..] => login.encrypted_password(key)?,
            _ => return Err(garbled()),
        };
        wire.send(&answer)?;
    }
}

struct Login<'a> {
    settings: &'a Settings,
    /// Whether nobody on the network can read the stream.
    is_private: bool,
    plugin: AuthPlugin<'static>,
    nonce: Vec<u8>,
}

impl Login<'_> {
    fn first_answer(&self) -> Result<Vec<u8>> {
        let (nonce, password) = (&self.nonce, self.settings.password.as_bytes());
        let name = String::from_utf8_lossy(self.plugin.as_bytes());
        Ok(match &*name {
            "mysql_native_password" => scramble_native(nonce, password).map_or(vec![], Vec::from),
            "caching_sha2_password" => scramble_sha256(nonce, password).map_or(vec![], Vec::from),
            "sha256_password" if password.is_empty() => vec![0],
            "sha256_password" => self.password_or_ask_for_key(1),
            "mysql_clear_password" if self.settings.sends_cleartext => self.password(),
            "mysql_clear_password" => {
                return Err(Error::new(
                    "the server asks for the password in clear text",
                    "Allow that with enable-cleartext-plugin=true, and use ssl-mode=VERIFY_IDENTITY.",
                ));
            }
            _ => {
                return Err(Error::new(
                    format!("the server asks to log in by {name}, which the command cannot do"),
                    "Use an account with caching_sha2_password or mysql_native_password.",
                ));
            }
        })
    }

    fn password(&self) -> Vec<u8> {
        [self.settings.password.as_bytes(), &[0]].concat()
    }

    fn password_or_ask_for_key(&self, request: u8) -> Vec<u8> {
        match self.is_private {
            true => self.password(),
            false => vec![request],
        }
    }

    fn encrypted_password(&self, key: &[u8]) -> Result<Vec<u8>> {
        let key = Rsa::public_key_from_pem(key).map_err(|_| garbled())?;
        let masked = self.password().into_iter().zip(self.nonce.iter().cycle());
        let masked: Vec<u8> = masked.map(|(byte, mask)| byte ^ mask).collect();
        let mut encrypted = vec![0; key.size() as usize];
        (key.public_encrypt(&masked, &mut encrypted, Padding::PKCS1_OAEP)).map_err(|_| {
            let message = "the password is too long to send without TLS";
            Error::new(message, "Use ssl-mode=REQUIRED.")
        })?;
        Ok(encrypted)
    }
}

fn bytes(packet: &impl MySerialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    packet.serialize(&mut bytes);
    bytes
}
