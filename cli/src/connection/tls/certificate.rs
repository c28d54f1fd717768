//! What the server's certificate says, once OpenSSL has judged who signed it.

use std::net::IpAddr;

use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::x509::X509Ref;

use crate::connection::socket::Stream;
use crate::error::{Error, Result};

/// libpq's rule: the common name counts only where there is no other name of the host's kind.
pub fn check_host(certificate: &X509Ref, host: &str, takes_wide_wildcards: bool) -> Result<()> {
    let address = host.parse::<IpAddr>().ok();
    let (mut names, mut addresses) = (Vec::new(), Vec::new());
    for name in certificate.subject_alt_names().iter().flatten() {
        names.extend(name.dnsname().map(str::to_owned));
        let octets = name.ipaddress().unwrap_or_default();
        addresses.extend(<[u8; 4]>::try_from(octets).map(IpAddr::from));
        addresses.extend(<[u8; 16]>::try_from(octets).map(IpAddr::from));
    }
    if address.map_or(names.is_empty(), |_| addresses.is_empty()) {
        let common = certificate.subject_name().entries_by_nid(Nid::COMMONNAME);
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        names.extend(common.take(1).map(|name| text(name.data().as_slice())));
    }
    let is_narrow =
        |domain: &str| domain.contains('.') || takes_wide_wildcards && !domain.is_empty();
    let is_host = |name: &String| match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, its))) => is_narrow(domain) && domain.eq_ignore_ascii_case(its),
        _ => name.eq_ignore_ascii_case(host),
    };
    if names.iter().any(is_host) || address.is_some_and(|it| addresses.contains(&it)) {
        return Ok(());
    }
    names.extend(addresses.iter().map(IpAddr::to_string));
    Err(Error::new(
        format!("TLS failed: the server's certificate is for {names:?}, not for the host {host}"),
        "Use a name of the certificate's as the URL's host.",
    ))
}

/// The hash of the server's certificate that ties a login to this stream (RFC 5929).
pub fn end_point(stream: &Stream) -> Option<Vec<u8>> {
    let Stream::Tls(stream) = stream else {
        return None;
    };
    let certificate = stream.ssl().peer_certificate()?;
    let algorithm = certificate.signature_algorithm().object().nid();
    let digest = match algorithm.signature_algorithms()?.digest {
        Nid::MD5 | Nid::SHA1 => MessageDigest::sha256(),
        digest => MessageDigest::from_nid(digest)?,
    };
    Some(certificate.digest(digest).ok()?.to_vec())
}

#[cfg(test)]
mod tests {
    use openssl::x509::{X509, X509Name};

    use super::*;

    #[test]
    fn a_wildcard_over_a_whole_top_domain_counts_only_for_psql() {
        for (name, host, verdicts) in [
            ("*.internal", "db.internal", [true, false]),
            ("*.eu.internal", "db.eu.internal", [true, true]),
            ("*.eu.internal", "a.db.eu.internal", [false, false]),
        ] {
            let mut subject = X509Name::builder().unwrap();
            subject.append_entry_by_nid(Nid::COMMONNAME, name).unwrap();
            let mut certificate = X509::builder().unwrap();
            certificate.set_subject_name(&subject.build()).unwrap();
            let certificate = certificate.build();
            let found = [true, false].map(|wide| check_host(&certificate, host, wide).is_ok());
            assert_eq!(found, verdicts, "{name}");
        }
    }
}
