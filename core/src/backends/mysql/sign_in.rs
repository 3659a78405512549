//! The greeting, TLS and the password.
//!
//! `mysql_common` can lead this exchange itself, but that would link a regular expression engine
//! into every package, only to read a PEM file.

use std::panic::catch_unwind;

use mysql_common::auth::plugins::caching_sha2_password::scramble_sha256;
use mysql_common::auth::plugins::mysql_native_password::scramble_native;
use mysql_common::collations::CollationId;
use mysql_common::constants::CapabilityFlags;
use mysql_common::crypto::der::{PubKeyFileType, parse_pub_key};
use mysql_common::crypto::rsa::{GetRandom, Pkcs1OaepPadding, PublicKey};
use mysql_common::io::ParseBuf;
use mysql_common::packets::{
    AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest,
};
use mysql_common::proto::MySerialize;
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;

use super::config::Config;
use super::wire::{self, CAPABILITIES, OK, Wire};
use crate::Code;
use crate::endpoint::Address;
use crate::net::error::{ServerError, ServerResult};
use crate::net::password::Password;
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::{self, Deadline, Stream};
use crate::quote::quoted_reply;

const PROTOCOL_VERSION: u8 = 10;
const MAX_PACKET_BYTES: u32 = 1 << 30;

/// `HandshakeResponse` chooses utf8mb4 for this version, and for every later one.
const OLDEST_SERVER: (u16, u16, u16) = (5, 5, 3);

// The first byte of the server's packets.
const MORE_DATA: u8 = 0x01;
const SWITCH_PLUGIN: u8 = 0xFE;

// What `caching_sha2_password` says.
const REQUEST_KEY: u8 = 2;
const WAS_CACHED: u8 = 3;
const NEEDS_PASSWORD: u8 = 4;

/// Room for an RSA key of 8,192 bits. A far longer one would keep us busy past the deadline.
const MAX_KEY_BYTES: usize = 1100;
const OAEP_PADDING_BYTES: usize = 42;

type Nonce = [u8; 20];

pub(super) fn sign_in(
    config: &Config,
    address: &Address,
    deadline: &Deadline,
) -> ServerResult<Wire> {
    let password = config.password.as_ref().map(Password::read).transpose()?.unwrap_or_default();
    let (mut stream, mut sequence) = (connect(address, deadline)?, 0);
    // Unbuffered: what follows the greeting unencrypted must not be taken for the server's.
    let packet = wire::receive_packet(&mut stream, &mut sequence, &mut ReplyLimit::for_record())?;
    let greeting = parse_greeting(&packet)?;

    let (mut capabilities, mut is_private) = (CAPABILITIES, address.is_folder());
    if let Some(tls) = config.security.tls.as_ref().filter(|_| !is_private) {
        if greeting.capabilities().contains(CapabilityFlags::CLIENT_SSL) {
            capabilities |= CapabilityFlags::CLIENT_SSL;
            let collation = CollationId::UTF8MB4_GENERAL_CI as u8;
            let request = SslRequest::new(capabilities, MAX_PACKET_BYTES, collation);
            wire::send_packet(&mut stream, &mut sequence, &serialized(&request))?;
            (stream, is_private) = (tls.wrap(stream, address)?, true);
        } else if config.security.needs_tls {
            let remedy = "give the server a certificate, or lower `sslmode`";
            return Err(ServerError::new(Code::StoreDenied, "has no TLS", remedy));
        }
    }

    // If the user has another plugin, the server says so.
    let plugin = match greeting.auth_plugin() {
        Some(AuthPlugin::MysqlNativePassword) => AuthPlugin::MysqlNativePassword,
        _ => AuthPlugin::CachingSha2Password,
    };
    let mut login = Login {
        password: password.as_bytes(),
        nonce: parse_nonce(&greeting.nonce())?,
        is_private,
        may_request_key: config.security.may_request_key,
    };
    let response = HandshakeResponse::new(
        Some(login.proof(&plugin)?),
        OLDEST_SERVER,
        Some(config.user.as_bytes()),
        Some(config.database.as_bytes()),
        Some(plugin),
        capabilities,
        None,
        MAX_PACKET_BYTES,
    );
    let mut wire = Wire::new(stream, sequence);
    wire.send(&serialized(&response))?;
    login.finish(&mut wire)?;
    Ok(wire.signed_in())
}

fn connect(address: &Address, deadline: &Deadline) -> std::io::Result<Box<dyn Stream>> {
    #[cfg(unix)]
    if address.is_folder() {
        return socket::connect_unix(address.host.clone(), deadline);
    }
    socket::connect(address, deadline)
}

fn parse_greeting(packet: &[u8]) -> ServerResult<HandshakePacket<'_>> {
    let greeting = ParseBuf(packet).parse::<HandshakePacket>(()).ok();
    let is_usable = |greeting: &HandshakePacket| {
        // MariaDB has given this flag another meaning.
        let needed = CAPABILITIES - CapabilityFlags::CLIENT_LONG_PASSWORD;
        greeting.protocol_version() == PROTOCOL_VERSION && greeting.capabilities().contains(needed)
    };
    greeting.filter(is_usable).ok_or_else(ServerError::garbled)
}

fn parse_nonce(bytes: &[u8]) -> ServerResult<Nonce> {
    bytes.try_into().map_err(|_| ServerError::garbled())
}

fn serialized(packet: &impl MySerialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    packet.serialize(&mut bytes);
    bytes
}

struct Login<'a> {
    password: &'a [u8],
    nonce: Nonce,
    /// Whether this is TLS or a Unix socket. Over nothing else do we send the password as it is.
    is_private: bool,
    may_request_key: bool,
}

impl Login<'_> {
    /// Shows that we know the password, without giving it away.
    fn proof(&self, plugin: &AuthPlugin<'_>) -> ServerResult<Vec<u8>> {
        let Self { password, nonce, .. } = self;
        let proof = match plugin {
            AuthPlugin::MysqlNativePassword => scramble_native(nonce, password).map(Vec::from),
            AuthPlugin::CachingSha2Password => scramble_sha256(nonce, password).map(Vec::from),
            other => return Err(unknown_plugin(other)),
        };
        Ok(proof.unwrap_or_default())
    }

    fn finish(&mut self, wire: &mut Wire) -> ServerResult<()> {
        let mut reply = wire.receive()?;
        if reply.first() == Some(&SWITCH_PLUGIN) {
            let request = ParseBuf(&reply).parse::<AuthSwitchRequest>(())?;
            let plugin = request.auth_plugin();
            if !matches!(plugin, AuthPlugin::MysqlNativePassword | AuthPlugin::CachingSha2Password)
            {
                return Err(unknown_plugin(&plugin));
            }
            self.nonce = parse_nonce(request.plugin_data())?;
            wire.send(&self.proof(&plugin)?)?;
            reply = wire.receive()?;
        }
        match reply[..] {
            [MORE_DATA, WAS_CACHED] => reply = wire.receive()?,
            // At a user's first sign-in after the server's start.
            [MORE_DATA, NEEDS_PASSWORD] => {
                self.send_password(wire)?;
                reply = wire.receive()?;
            }
            _ => {}
        }
        if reply.first() == Some(&OK) { Ok(()) } else { Err(ServerError::garbled()) }
    }

    fn send_password(&self, wire: &mut Wire) -> ServerResult<()> {
        let mut password = [self.password, &[0]].concat();
        if self.is_private {
            return wire.send(&password);
        }
        if !self.may_request_key {
            return Err(needs_tls("`allowPublicKeyRetrieval` is false"));
        }
        wire.send(&[REQUEST_KEY])?;
        let key =
            parse_key(&wire.receive()?).ok_or_else(|| needs_tls("it has no usable RSA key"))?;
        if password.len() + OAEP_PADDING_BYTES > key.num_octets() {
            return Err(needs_tls("the password is too long for its RSA key"));
        }
        password.iter_mut().zip(self.nonce.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
        let encrypted = key.encrypt_block(password, Pkcs1OaepPadding::new(GetRandom));
        wire.send(&encrypted.map_err(|_| needs_tls("the password could not be encrypted"))?)
    }
}

fn parse_key(packet: &[u8]) -> Option<PublicKey> {
    let der = SubjectPublicKeyInfoDer::from_pem_slice(packet.strip_prefix(&[MORE_DATA])?).ok()?;
    let der = Some(&der[..]).filter(|der| der.len() <= MAX_KEY_BYTES)?;
    // The parser panics on a key that is cut short.
    let (modulus, exponent) =
        catch_unwind(|| parse_pub_key(der, PubKeyFileType::Pkcs8)).ok()?.ok()?;
    Some(PublicKey::new(modulus, exponent))
}

fn needs_tls(why: &str) -> ServerError {
    let cause = format!("asks for the password without TLS, and {why}");
    ServerError::new(Code::StoreDenied, cause, "connect with TLS, as by sslmode=verify-full")
}

/// MySQL also names a plugin at random for a user that does not exist.
fn unknown_plugin(plugin: &AuthPlugin<'_>) -> ServerError {
    let name = quoted_reply(&String::from_utf8_lossy(plugin.as_bytes()));
    let remedy = "check the user's name, and give it a password of caching_sha2_password or \
                  mysql_native_password";
    ServerError::new(Code::StoreDenied, format!("asks for a sign-in by {name}"), remedy)
}
