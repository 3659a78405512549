//! Bounds the kernel's memory for each connection. Left alone, Linux lets a socket grow to megabytes.

use std::io;

use tokio::net::{TcpSocket, TcpStream};

/// Linux doubles both sizes. The first leaves room for a whole response on its way to a distant
/// client, and the second for the greatest request body.
const SEND_BUFFER_BYTES: u32 = 192 * 1024;
const RECEIVE_BUFFER_BYTES: u32 = 48 * 1024;

/// A socket takes no more writes while this much waits for the client to make room.
#[cfg(target_os = "linux")]
const MAX_UNSENT_BYTES: u32 = 16 * 1024;

/// Each accepted connection inherits the limits of `listener`.
pub fn limit_buffers(listener: &TcpSocket) -> io::Result<()> {
    // Some sandboxes lack this option, and the send buffer is a bound without it.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(listener).set_tcp_notsent_lowat(MAX_UNSENT_BYTES);
    listener.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    listener.set_recv_buffer_size(RECEIVE_BUFFER_BYTES)
}

/// Whether the kernel holds bytes that it has not yet been able to send.
#[cfg(target_os = "linux")]
pub fn has_unsent_bytes(stream: &TcpStream) -> bool {
    use std::os::fd::AsRawFd;

    let mut unsent: libc::c_int = 0;
    // SAFETY: the descriptor is open, and this request writes one `c_int` through the pointer.
    unsafe { libc::ioctl(stream.as_raw_fd(), libc::SIOCOUTQNSD as _, &raw mut unsent) };
    // A connection that the client has reset keeps its count, but has no bytes and no peer.
    unsent > 0 && stream.peer_addr().is_ok()
}

#[cfg(not(target_os = "linux"))]
pub fn has_unsent_bytes(_: &TcpStream) -> bool {
    false
}
