//! Bounds the kernel's memory for each connection. Left alone, Linux lets a socket grow to megabytes.

use std::io;
use std::time::Duration;

use tokio::net::{TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};

/// Linux doubles both sizes. The first leaves room for a whole response on its way to a distant
/// client, and the second for the greatest request body.
const SEND_BUFFER_BYTES: u32 = 192 * 1024;
const RECEIVE_BUFFER_BYTES: u32 = 48 * 1024;

/// A socket takes no more writes while this much waits for the client to make room.
#[cfg(target_os = "linux")]
const MAX_UNSENT_BYTES: u32 = 16 * 1024;

/// No event tells when the kernel has sent its last byte.
const UNSENT_CHECK_INTERVAL: Duration = Duration::from_millis(100);

const LINGER: Duration = Duration::from_secs(1);

/// Each accepted connection inherits the limits of `listener`.
pub fn limit_buffers(listener: &TcpSocket) -> io::Result<()> {
    // Some sandboxes lack this option, and the send buffer is a bound without it.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(listener).set_tcp_notsent_lowat(MAX_UNSENT_BYTES);
    listener.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    listener.set_recv_buffer_size(RECEIVE_BUFFER_BYTES)
}

/// The socket stays ours until then, so that it counts as a connection and can be reset.
pub async fn until_sent(stream: &TcpStream) {
    while has_unsent_bytes(stream) {
        sleep(UNSENT_CHECK_INTERVAL).await;
    }
}

/// Closing with input unread resets the connection, and the client might lose our last words.
pub async fn discard_input(stream: &mut TcpStream) {
    let _ = timeout(LINGER, tokio::io::copy(stream, &mut tokio::io::sink())).await;
}

/// After an ordinary close, the kernel would keep the unsent bytes for minutes.
pub fn discard_unsent_bytes(stream: &TcpStream) {
    if has_unsent_bytes(stream) {
        let _ = stream.set_zero_linger();
    }
}

/// Whether the kernel holds bytes that it has not yet been able to send.
#[cfg(target_os = "linux")]
fn has_unsent_bytes(stream: &TcpStream) -> bool {
    use std::os::fd::AsRawFd;

    let mut unsent: libc::c_int = 0;
    // SAFETY: the descriptor is open, and this request writes one `c_int` through the pointer.
    unsafe { libc::ioctl(stream.as_raw_fd(), libc::SIOCOUTQNSD as _, &raw mut unsent) };
    // A connection that the client has reset keeps its count, but has no bytes and no peer.
    unsent > 0 && stream.peer_addr().is_ok()
}

#[cfg(not(target_os = "linux"))]
fn has_unsent_bytes(_: &TcpStream) -> bool {
    false
}
