//! TLS by OpenSSL, which psql and mysql use too, so that all three judge a certificate alike.

mod certificate;
mod identity;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use openssl::error::ErrorStack;
use openssl::ssl::{
    self, HandshakeError, Ssl, SslContext, SslFiletype, SslMethod, SslOptions, SslVerifyMode,
    SslVersion,
};
use openssl::x509::X509VerifyResult;
use openssl::x509::store::X509Lookup;
use openssl::x509::verify::X509VerifyFlags;
use socket2::Socket;

pub use certificate::end_point;
pub use identity::Identity;

use super::socket::{self, Stream};
use crate::error::{Error, Result};
use certificate::check_host;

/// How much protection is asked for, from the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disable,
    /// TLS only where the server insists.
    Allow,
    #[default]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub const VERSIONS: [(&str, SslVersion); 4] = [
    ("TLSv1", SslVersion::TLS1),
    ("TLSv1.1", SslVersion::TLS1_1),
    ("TLSv1.2", SslVersion::TLS1_2),
    ("TLSv1.3", SslVersion::TLS1_3),
];

#[derive(Clone, Default)]
pub struct Tls {
    pub mode: Mode,
    /// Files and hashed directories of all whom to trust. With none, no certificate is checked.
    pub authorities: Vec<PathBuf>,
    /// Files and hashed directories of revocation lists.
    pub revocations: Vec<PathBuf>,
    pub identity: Option<Identity>,
    pub key_password: String,
    pub oldest: Option<SslVersion>,
    pub newest: Option<SslVersion>,
    pub ciphers: Option<String>,
    pub hides_host: bool,
    /// Whether `*.internal` stands for a host, as it does to psql and not to mysql.
    pub takes_wide_wildcards: bool,
    /// The protocols to announce, each after its length.
    pub protocols: &'static [u8],
}

/// The system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
pub fn system_authorities() -> Result<Vec<PathBuf>> {
    // OpenSSL's own default is that of the machine that built it, which a static binary has left.
    let found = openssl_probe::probe();
    let named = env::var_os("SSL_CERT_DIR").map(|list| env::split_paths(&list).collect());
    let directories = named.unwrap_or(found.cert_dir).into_iter();
    let directories = directories.filter(|path| path.is_dir());
    let named = env::var("SSL_CERT_FILE").ok().filter(|it| !it.is_empty());
    let named = (named.map(|path| named_file("SSL_CERT_FILE", &path))).transpose()?;
    let paths: Vec<_> = (named.or(found.cert_file).into_iter().chain(directories)).collect();
    if paths.is_empty() {
        let hint = "Install the ca-certificates package, or name the authority's file in the URL.";
        return Err(Error::new(
            "this system has no certificate authorities",
            hint,
        ));
    }
    Ok(paths)
}

/// A file that the user has named must be there, whether or not this server will need it.
pub fn named_file(parameter: &str, path: &str) -> Result<PathBuf> {
    fs::File::open(path).map_err(|error| {
        let hint = format!("Correct the path in {parameter}.");
        Error::new(format!("cannot read {path}: {error}"), hint)
    })?;
    Ok(path.into())
}

impl Tls {
    pub fn start(&self, context: &SslContext, socket: Socket, host: &str) -> Result<Stream> {
        let mut ssl = Ssl::new(context)?;
        if !self.hides_host && host.parse::<IpAddr>().is_err() {
            ssl.set_hostname(host)?;
        }
        let stream = ssl.connect(socket).map_err(|error| match error {
            HandshakeError::SetupFailure(error) => error.into(),
            HandshakeError::WouldBlock(_) => socket::silence(),
            HandshakeError::Failure(stream) => match stream.ssl().verify_result() {
                verdict if verdict == X509VerifyResult::OK || self.authorities.is_empty() => {
                    failure(stream.error())
                }
                verdict => self.distrust(verdict),
            },
        })?;
        if self.mode >= Mode::VerifyCa {
            let certificate = stream.ssl().peer_certificate();
            let certificate = certificate.filter(|_| !self.authorities.is_empty());
            let unchecked = || Error::new("TLS failed: no certificate was checked", SET_UP);
            let certificate = certificate.ok_or_else(unchecked)?;
            if self.mode == Mode::VerifyFull {
                check_host(&certificate, host, self.takes_wide_wildcards)?;
            }
        }
        Ok(Stream::Tls(stream))
    }

    /// Not `SslConnector`, which always trusts the system's authorities too.
    pub fn context(&self) -> Result<SslContext> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        context.set_options(SslOptions::NO_COMPRESSION);
        context.set_min_proto_version(self.oldest.or(Some(SslVersion::TLS1_2)))?;
        context.set_max_proto_version(self.newest)?;
        if let Some(ciphers) = &self.ciphers {
            context.set_cipher_list(ciphers)?;
        }
        if !self.protocols.is_empty() {
            context.set_alpn_protos(self.protocols)?;
        }
        for path in &self.authorities {
            let (file, directory) = match path.is_dir() {
                true => (None, Some(&**path)),
                false => (Some(&**path), None),
            };
            let loaded = context.load_verify_locations(file, directory);
            loaded.map_err(unusable(path, "certificate in PEM"))?;
            context.set_verify(SslVerifyMode::PEER);
        }
        for path in &self.revocations {
            let store = context.cert_store_mut();
            let loaded = match path.is_dir() {
                true => (store.add_lookup(X509Lookup::hash_dir())?)
                    .add_dir(&path.to_string_lossy(), SslFiletype::PEM),
                false => (store.add_lookup(X509Lookup::file())?)
                    .load_crl_file(path, SslFiletype::PEM)
                    .map(drop),
            };
            loaded.map_err(unusable(path, "revocation list in PEM"))?;
            store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
        }
        if let Some(identity) = &self.identity {
            identity.load(&mut context, &self.key_password)?;
        }
        Ok(context.build())
    }

    fn distrust(&self, verdict: X509VerifyResult) -> Error {
        let reason = verdict.error_string();
        // The numbers of X509_V_ERR_*.
        let hint = match verdict.as_raw() {
            9 | 10 => "Check this machine's clock, and have the certificate renewed.".to_owned(),
            3 | 11 | 12 | 23 => "Check the revocation list, and the certificate.".to_owned(),
            _ => format!(
                "Name the authority that signed it in the URL's sslrootcert or ssl-ca, in place of {}.",
                self.authorities[0].display()
            ),
        };
        let message = format!("TLS failed: the server's certificate is not trusted: {reason}");
        Error::new(message, hint)
    }
}

const SET_UP: &str = "Check the URL's TLS parameters against the server's set-up.";

pub fn not_offered() -> Error {
    let hint = "Turn TLS on in the server, or ask for less in the URL's sslmode.";
    Error::new("the server does not offer TLS", hint)
}

pub fn failure(error: &ssl::Error) -> Error {
    match error.ssl_error() {
        Some(stack) if !stack.errors().is_empty() => stack.clone().into(),
        _ => socket::closed(),
    }
}

impl From<ErrorStack> for Error {
    fn from(stack: ErrorStack) -> Self {
        let reason = stack.errors().iter().find_map(|error| error.reason());
        let reason = reason.unwrap_or("OpenSSL gives no reason");
        let cause = match reason {
            "unexpected eof while reading" => return socket::closed(),
            _ if reason.contains("protocol") => {
                "no version of TLS suits both the server and the command"
            }
            _ if reason.contains("alert") && reason.contains("certificate required") => {
                "the server wants a client certificate"
            }
            _ if reason.contains("alert") && reason.contains(" c") => {
                "the server refused the client certificate"
            }
            _ => return Self::new(format!("TLS failed: {reason}"), SET_UP),
        };
        Self::new(format!("TLS failed: {cause} ({reason})"), SET_UP)
    }
}

fn unusable(path: &Path, what: &str) -> impl FnOnce(ErrorStack) -> Error + use<> {
    let message = format!("TLS failed: {} holds no {what}", path.display());
    move |_| Error::new(message, "Check which file goes with which parameter.")
}
