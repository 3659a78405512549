//! A server that gives answers from a list, for what no sound server would say.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use anyhow::Result;

/// Listens on loopback until it is dropped.
pub struct CannedServer {
    address: SocketAddr,
    has_ended: Arc<AtomicBool>,
}

impl CannedServer {
    /// Sends each client `answers`, whatever it asks, and then `refrain` until it hangs up.
    pub fn start(answers: &[u8], refrain: &[u8]) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let server = Self { address: listener.local_addr()?, has_ended: Arc::default() };
        let (answers, has_ended) = (answers.to_vec(), server.has_ended.clone());
        let refrain = refrain.repeat((64 << 10) / refrain.len().max(1) + 1);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !has_ended.load(SeqCst)) {
                let _ = answer(client, &answers, &refrain);
            }
        });
        Ok(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

fn answer(mut client: TcpStream, answers: &[u8], refrain: &[u8]) -> io::Result<()> {
    client.write_all(answers)?;
    if refrain.is_empty() {
        return io::copy(&mut client, &mut io::sink()).map(drop);
    }
    loop {
        client.write_all(refrain)?;
    }
}

impl Drop for CannedServer {
    fn drop(&mut self) {
        self.has_ended.store(true, SeqCst);
        // Wakes the thread that waits for a client.
        let _ = TcpStream::connect(self.address);
    }
}
