//! Loopback ports that stay ours while their server is down.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result};
use socket2::{Domain, Socket, Type};

/// A port that refuses connections until a server listens on it.
///
/// It is bound with `SO_REUSEADDR` and never listens. Linux then lets our server bind it too, but
/// gives it to nobody who asks for a free port, so a test cannot reach another's server.
pub struct Port {
    number: u16,
    _bound: Vec<Socket>,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        loop {
            let v4 = bind((Ipv4Addr::LOCALHOST, 0).into())?;
            let number = v4.local_addr()?.as_socket().context("it is an IP socket")?.port();
            // Both families, because `localhost` may mean either.
            match bind((Ipv6Addr::LOCALHOST, number).into()) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                v6 => return Ok(Self { number, _bound: [v4].into_iter().chain(v6).collect() }),
            }
        }
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.number).into()
    }
}

pub fn has_ipv6() -> bool {
    bind((Ipv6Addr::LOCALHOST, 0).into()).is_ok()
}

fn bind(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // Only after the bind, which must fail if anyone else has the port.
    socket.bind(&address.into())?;
    socket.set_reuse_address(true)?;
    Ok(socket)
}
