//! The client's own certificate and key.

use std::fs;
use std::path::PathBuf;

use openssl::pkcs12::Pkcs12;
use openssl::pkey::PKey;
use openssl::ssl::SslContextBuilder;

use super::unusable;
use crate::error::{Error, Result};

#[derive(Clone)]
pub enum Identity {
    Files { certificate: PathBuf, key: PathBuf },
    Pkcs12(PathBuf),
}

impl Identity {
    pub(super) fn load(&self, context: &mut SslContextBuilder, password: &str) -> Result<()> {
        let (Self::Files { key: path, .. } | Self::Pkcs12(path)) = self;
        let bytes = fs::read(path).map_err(|error| {
            let hint = "A client certificate needs its key: give it in sslkey or ssl-key.";
            Error::new(format!("cannot read {}: {error}", path.display()), hint)
        })?;
        let no_key = || unusable(path, "key, or sslpassword does not open it");
        let key = match self {
            Self::Files { certificate, .. } => {
                let loaded = context.set_certificate_chain_file(certificate);
                loaded.map_err(unusable(certificate, "certificate in PEM"))?;
                let password = password.as_bytes();
                let key = PKey::private_key_from_pem_passphrase(&bytes, password)
                    .or_else(|_| PKey::private_key_from_pkcs8_passphrase(&bytes, password))
                    .or_else(|_| PKey::private_key_from_der(&bytes));
                Some(key.map_err(no_key())?)
            }
            Self::Pkcs12(_) => {
                let archive = Pkcs12::from_der(&bytes).and_then(|it| it.parse2(password));
                let archive = archive.map_err(no_key())?;
                if let Some(certificate) = &archive.cert {
                    context.set_certificate(certificate)?;
                }
                for certificate in archive.ca.into_iter().flatten() {
                    context.add_extra_chain_cert(certificate)?;
                }
                archive.pkey
            }
        };
        key.map_or(Ok(()), |key| context.set_private_key(&key))
            .and_then(|()| context.check_private_key())
            .map_err(unusable(path, "key for the client certificate"))
    }
}
