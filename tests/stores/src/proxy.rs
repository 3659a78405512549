//! A loopback proxy that counts what passes, and can hold up a write or lose its reply.

use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::Result;

/// How every worker's record begins: as it is, and in the Base64 of etcd's gateway.
const RECORD_STARTS: [&[u8]; 2] = [b"snowmint=lease", b"c25vd21pbnQ9bGVh"];

/// What a client meets in place of its reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// The connection ends.
    Cut,
    /// Nothing.
    Silence,
}

pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    open: AtomicU64,
    connections: AtomicU64,
    round_trips: AtomicU64,
    writes: AtomicU64,
    lost: AtomicU64,
    /// What happens to the replies of the next so many writes.
    plan: Mutex<Option<(Loss, u64)>>,
    /// Connections with a number up to this one end at their next request.
    cut_up_to: AtomicU64,
    is_shut: AtomicBool,
    holds_writes: AtomicBool,
    is_dropped: AtomicBool,
}

/// One connection.
#[derive(Default)]
struct Exchange {
    awaits_reply: AtomicBool,
    loss: Mutex<Option<Loss>>,
}

impl Proxy {
    pub fn to(server: SocketAddr) -> Result<Self> {
        Self::on(Ipv4Addr::LOCALHOST.into(), server)
    }

    /// At another loopback address.
    pub fn on(ip: IpAddr, server: SocketAddr) -> Result<Self> {
        anyhow::ensure!(ip.is_loopback(), "{ip} is not a loopback address");
        let listener = TcpListener::bind((ip, 0))?;
        let proxy = Self { address: listener.local_addr()?, shared: Arc::default() };
        let shared = proxy.shared.clone();
        thread::spawn(move || {
            let clients = listener.incoming().flatten();
            for client in clients.take_while(|_| !shared.is_dropped.load(SeqCst)) {
                let number = shared.connections.fetch_add(1, SeqCst) + 1;
                shared.open.fetch_add(1, SeqCst);
                let shared = shared.clone();
                thread::spawn(move || {
                    // The client sees a failure as the end of its connection.
                    let _ = shared.relay(number, &client, server);
                    shared.open.fetch_sub(1, SeqCst);
                });
            }
        });
        Ok(proxy)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn open_connections(&self) -> u64 {
        self.shared.open.load(SeqCst)
    }

    pub fn connections(&self) -> u64 {
        self.shared.connections.load(SeqCst)
    }

    /// The times that a client began to send, at first or after a reply. TCP's own are left out.
    pub fn round_trips(&self) -> u64 {
        self.shared.round_trips.load(SeqCst)
    }

    /// Requests that held a worker's record. TLS hides them.
    pub fn writes(&self) -> u64 {
        self.shared.writes.load(SeqCst)
    }

    /// Writes that the server answered, and the client never heard of.
    pub fn lost_replies(&self) -> u64 {
        self.shared.lost.load(SeqCst)
    }

    /// Ends every new connection at once, as a balancer does whose server has died.
    pub fn shut(&self) {
        self.shared.is_shut.store(true, SeqCst);
    }

    /// Ends each connection that is open now at its next request, as a firewall does that forgot it.
    pub fn cut_connections(&self) {
        self.shared.cut_up_to.store(self.connections(), SeqCst);
    }

    /// The next `count` writes reach the server, but its replies go no further.
    pub fn lose_replies(&self, loss: Loss, count: u64) {
        *self.shared.plan.lock().unwrap() = Some((loss, count));
    }

    /// Writes reach the server only after [`Self::mend`], even if their client has given up.
    pub fn hold_writes(&self) {
        self.shared.holds_writes.store(true, SeqCst);
    }

    /// Lets everything pass again. A reply that was lost stays lost.
    pub fn mend(&self) {
        self.shared.is_shut.store(false, SeqCst);
        self.shared.holds_writes.store(false, SeqCst);
        *self.shared.plan.lock().unwrap() = None;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, SeqCst);
        self.shared.holds_writes.store(false, SeqCst);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect_timeout(&self.address, Duration::from_secs(1));
    }
}

impl Shared {
    fn relay(&self, number: u64, client: &TcpStream, server: SocketAddr) -> Result<()> {
        anyhow::ensure!(!self.is_shut.load(SeqCst), "the proxy is shut");
        let (server, exchange) = (&TcpStream::connect(server)?, &Exchange::default());
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        thread::scope(|scope| {
            scope.spawn(|| {
                pump(server, client, |_| self.on_reply(exchange, client));
                let _ = client.shutdown(Shutdown::Both);
            });
            pump(client, server, |bytes| {
                let is_cut = number <= self.cut_up_to.load(SeqCst);
                if is_cut {
                    let _ = client.shutdown(Shutdown::Both);
                }
                !is_cut && self.on_request(exchange, bytes)
            });
            let _ = server.shutdown(Shutdown::Both);
        });
        Ok(())
    }

    fn on_request(&self, exchange: &Exchange, bytes: &[u8]) -> bool {
        if !exchange.awaits_reply.swap(true, SeqCst) {
            self.round_trips.fetch_add(1, SeqCst);
        }
        let holds = |start: &&[u8]| bytes.windows(start.len()).any(|window| window == *start);
        if RECORD_STARTS.iter().any(holds) {
            self.writes.fetch_add(1, SeqCst);
            while self.holds_writes.load(SeqCst) {
                thread::sleep(Duration::from_millis(5));
            }
            if let Some((loss, left @ 1..)) = &mut *self.plan.lock().unwrap() {
                *left -= 1;
                *exchange.loss.lock().unwrap() = Some(*loss);
            }
        }
        true
    }

    fn on_reply(&self, exchange: &Exchange, client: &TcpStream) -> bool {
        let is_first = exchange.awaits_reply.swap(false, SeqCst);
        let Some(loss) = *exchange.loss.lock().unwrap() else { return true };
        self.lost.fetch_add(is_first.into(), SeqCst);
        if loss == Loss::Cut {
            let _ = client.shutdown(Shutdown::Both);
        }
        false
    }
}

/// Copies the bytes that may `pass`, until either side ends.
fn pump(mut from: &TcpStream, mut to: &TcpStream, pass: impl Fn(&[u8]) -> bool) {
    // Room for a whole pipeline of requests, which is one round trip.
    let mut buffer = vec![0; 1 << 18];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if pass(&buffer[..length]) && to.write_all(&buffer[..length]).is_err() {
            return;
        }
    }
}
