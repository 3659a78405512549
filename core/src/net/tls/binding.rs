//! The channel binding `tls-server-end-point` of RFC 5929: a hash of the server's certificate.
//! Neither rustls nor webpki tells which hash a certificate is signed with, so we read that here.

use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

/// The object identifiers of the families of algorithms, each without its last number.
const RSA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01";
const ECDSA_WITH_SHA1: &[u8] = b"\x2a\x86\x48\xce\x3d\x04";
const ECDSA: &[u8] = b"\x2a\x86\x48\xce\x3d\x04\x03";
const SHA2: &[u8] = b"\x60\x86\x48\x01\x65\x03\x04\x02";

const RSA_PSS: (&u8, &[u8]) = (&10, RSA);
const PSS_HASH_TAG: u8 = 0xa0;

/// `None` if the certificate's signature names no hash that we know, as with Ed25519.
pub(super) fn server_end_point(certificate: &[u8]) -> Option<Vec<u8>> {
    let (_signed_part, rest) = element(element(certificate)?.0)?;
    let (mut algorithm, parameters) = element(element(rest)?.0)?;
    if algorithm.split_last()? == RSA_PSS {
        let (parameters, _) = element(parameters)?;
        if parameters.first() != Some(&PSS_HASH_TAG) {
            // The default is SHA-1.
            return Some(Sha256::digest(certificate).to_vec());
        }
        algorithm = element(element(element(parameters)?.0)?.0)?.0;
    }
    Some(match algorithm.split_last()? {
        // SHA-256 stands in for MD5 and SHA-1.
        (4 | 5, RSA) | (1, ECDSA_WITH_SHA1) => Sha256::digest(certificate).to_vec(),
        (14, RSA) | (1, ECDSA) | (4, SHA2) => Sha224::digest(certificate).to_vec(),
        (11, RSA) | (2, ECDSA) | (1, SHA2) => Sha256::digest(certificate).to_vec(),
        (12, RSA) | (3, ECDSA) | (2, SHA2) => Sha384::digest(certificate).to_vec(),
        (13, RSA) | (4, ECDSA) | (3, SHA2) => Sha512::digest(certificate).to_vec(),
        _ => return None,
    })
}

/// The contents of the first DER element, and what follows that element.
fn element(der: &[u8]) -> Option<(&[u8], &[u8])> {
    match *der {
        [_, length @ ..=0x7f, ref rest @ ..] | [_, 0x81, length, ref rest @ ..] => {
            rest.split_at_checked(length.into())
        }
        [_, 0x82, high, low, ref rest @ ..] => {
            rest.split_at_checked(u16::from_be_bytes([high, low]).into())
        }
        _ => None,
    }
}
