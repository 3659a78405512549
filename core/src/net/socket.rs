//! Blocking sockets on which nothing outlasts a deadline.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::rc::Rc;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::endpoint::Address;
use crate::system;

/// A socket, with or without TLS.
pub(crate) trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

/// When the present call must end. A session moves it, and its socket obeys it.
#[derive(Clone, Default)]
pub(crate) struct Deadline(Rc<Cell<Duration>>);

impl Deadline {
    pub(crate) fn set(&self, timeout: Duration) {
        self.0.set(system::monotonic() + timeout);
    }

    pub(crate) fn remaining(&self) -> io::Result<Duration> {
        let left = self.0.get().saturating_sub(system::monotonic());
        if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
    }
}

pub(crate) fn connect(address: &Address, deadline: &Deadline) -> io::Result<Box<dyn Stream>> {
    #[cfg(unix)]
    if address.is_folder() {
        return connect_unix(format!("{}/.s.PGSQL.{}", address.host, address.port), deadline);
    }
    let candidates = resolve(address, deadline)?;
    let mut outcome = Err(io::Error::other("its name has no address"));
    for (tried, candidate) in candidates.iter().enumerate() {
        // A share for each, so that a dead IPv6 route leaves time for IPv4.
        let share = deadline.remaining()? / (candidates.len() - tried) as u32;
        outcome = TcpStream::connect_timeout(candidate, share.max(Duration::from_millis(1)));
        if outcome.is_ok() {
            break;
        }
    }
    let socket = outcome?;
    unless_closed(socket.set_nodelay(true))?;
    Ok(Box::new(Timed { socket, deadline: deadline.clone() }))
}

#[cfg(unix)]
pub(crate) fn connect_unix(path: String, deadline: &Deadline) -> io::Result<Box<dyn Stream>> {
    let socket = within(deadline, || std::os::unix::net::UnixStream::connect(path))?;
    Ok(Box::new(Timed { socket, deadline: deadline.clone() }))
}

fn resolve(address: &Address, deadline: &Deadline) -> io::Result<Vec<SocketAddr>> {
    let Address { host, port } = address.clone();
    match host.parse::<IpAddr>() {
        Ok(ip) => Ok(vec![SocketAddr::new(ip, port)]),
        Err(_) => within(deadline, move || Ok((host, port).to_socket_addrs()?.collect())),
    }
}

/// For a call that takes no time-out. If it is late, its thread is left to end by itself.
fn within<T: Send + 'static>(
    deadline: &Deadline,
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    // Not a channel: on macOS that waits through libdispatch, which crashes a forked child.
    let shared = Arc::new((Mutex::new(None), Condvar::new()));
    let for_thread = Arc::clone(&shared);
    system::spawn_without_signals(move || {
        let (result, (outcome, is_set)) = (call(), &*for_thread);
        *outcome.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        is_set.notify_one();
    })?;
    let (outcome, is_set) = &*shared;
    let outcome = outcome.lock().unwrap_or_else(PoisonError::into_inner);
    let waited = is_set.wait_timeout_while(outcome, deadline.remaining()?, |it| it.is_none());
    waited.unwrap_or_else(PoisonError::into_inner).0.take().ok_or(ErrorKind::TimedOut)?
}

/// macOS refuses every option of a socket whose peer has closed it. The peer's last words can
/// still be read, and no call on such a socket blocks.
fn unless_closed(option_set: io::Result<()>) -> io::Result<()> {
    match option_set {
        Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(()),
        outcome => outcome,
    }
}

trait Socket: Read + Write {
    fn limit_read(&self, timeout: Duration) -> io::Result<()>;
    fn limit_write(&self, timeout: Duration) -> io::Result<()>;
    fn end(&self);
}

macro_rules! socket {
    ($socket:ty) => {
        impl Socket for $socket {
            fn limit_read(&self, timeout: Duration) -> io::Result<()> {
                self.set_read_timeout(Some(timeout))
            }

            fn limit_write(&self, timeout: Duration) -> io::Result<()> {
                self.set_write_timeout(Some(timeout))
            }

            fn end(&self) {
                let _ = self.shutdown(Shutdown::Both);
            }
        }
    };
}

socket!(TcpStream);
#[cfg(unix)]
socket!(std::os::unix::net::UnixStream);

/// Sets the time-out before each call, so that a server which drips bytes gains no time.
struct Timed<S: Socket> {
    socket: S,
    deadline: Deadline,
}

impl<S: Socket> Read for Timed<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            unless_closed(self.socket.limit_read(self.deadline.remaining()?))?;
            match self.socket.read(buffer) {
                // A process that is stopped and continued sees this even with signals blocked.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

impl<S: Socket> Write for Timed<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.socket.limit_write(self.deadline.remaining()?))?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<S: Socket> Drop for Timed<S> {
    fn drop(&mut self) {
        // Closing is not enough: a child that was forked meanwhile shares the descriptor.
        self.socket.end();
    }
}

/// Whether the peer has closed the connection. Windows reports that to a writer as an abort.
pub(crate) fn has_hung_up(kind: ErrorKind) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset};
    matches!(kind, BrokenPipe | ConnectionAborted | ConnectionReset)
}

/// Sends all of `bytes`.
pub(crate) fn send(stream: &mut dyn Stream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

/// Exactly `length` bytes. Memory grows with what arrives, not with what the server announced.
pub(crate) fn receive(stream: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match stream.take(length as u64).read_to_end(&mut bytes)? {
        count if count == length => Ok(bytes),
        _ => Err(ErrorKind::UnexpectedEof.into()),
    }
}

/// A line of a text protocol, with its CRLF.
pub(crate) fn receive_line(stream: &mut impl io::BufRead) -> io::Result<Vec<u8>> {
    const MAX_LINE_BYTES: u64 = 16 << 10;
    let mut line = Vec::new();
    io::BufRead::read_until(&mut stream.take(MAX_LINE_BYTES), b'\n', &mut line)?;
    match line.as_slice() {
        [.., b'\r', b'\n'] => Ok(line),
        [] => Err(ErrorKind::UnexpectedEof.into()),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    /// As macOS has a socket whose peer has written and closed.
    impl Socket for Cursor<Vec<u8>> {
        fn limit_read(&self, _: Duration) -> io::Result<()> {
            Err(ErrorKind::InvalidInput.into())
        }

        fn limit_write(&self, timeout: Duration) -> io::Result<()> {
            self.limit_read(timeout)
        }

        fn end(&self) {}
    }

    fn deadline_in(timeout: Duration) -> Deadline {
        let deadline = Deadline::default();
        deadline.set(timeout);
        deadline
    }

    #[test]
    fn a_reply_is_read_from_a_socket_that_takes_no_more_options() {
        let (socket, deadline) = (Cursor::new(b"denied".to_vec()), deadline_in(Duration::MAX / 2));
        assert_eq!(receive(&mut Timed { socket, deadline }, 6).unwrap(), b"denied");
    }

    #[test]
    fn a_call_without_a_time_out_gives_its_result_or_is_left_at_the_deadline() {
        assert_eq!(within(&deadline_in(Duration::from_secs(60)), || Ok(7)).unwrap(), 7);
        let (_open, never) = std::sync::mpsc::channel::<()>();
        let late = within(&deadline_in(Duration::from_millis(10)), move || Ok(never.recv()));
        assert_eq!(late.unwrap_err().kind(), ErrorKind::TimedOut);
    }
}
