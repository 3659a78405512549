use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::openapi;
use crate::support::User;

pub const TOKEN: &str = "hunter2";

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);

/// A running `snowmint serve`, which is killed when it is dropped.
pub struct Node {
    child: Child,
    log: NamedTempFile,
    pub address: String,
}

impl Node {
    /// Its spans are long, so that a busy machine cannot let one end.
    pub fn start(user: &User, flags: &str) -> Self {
        Self::run(user.command(&format!("serve {flags}")).env("SNOWMINT_LEASE_TTL_MS", "300000"))
    }

    pub fn with_token(user: &User, flags: &str) -> Self {
        Self::start(user, &format!("--token {TOKEN} {flags}"))
    }

    pub fn run(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.env("SNOWMINT_LISTEN", "127.0.0.1:0");
        command.stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let mut node = Self { child: command.spawn().unwrap(), log, address: String::new() };
        let mut line = String::new();
        BufReader::new(node.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on http://");
        node.address = address.unwrap_or_else(|| panic!("it ended: {}", node.log())).into();
        node
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Connection(BufReader::new(stream))
    }

    /// `target` is a method and a path.
    #[track_caller]
    pub fn ask(&self, target: &str, body: &str) -> Answer {
        self.ask_with(target, "", body)
    }

    /// Each of `headers` ends in CRLF.
    #[track_caller]
    pub fn ask_with(&self, target: &str, headers: &str, body: &str) -> Answer {
        self.connect().send(&request(target, headers, body)).answer(target)
    }

    pub fn metric(&self, name: &str) -> f64 {
        let page = self.ask("GET /metrics", "").body;
        let line = page.lines().find_map(|line| line.strip_prefix(&format!("snowmint_{name} ")));
        line.unwrap_or_else(|| panic!("no {name} in {page}")).parse().unwrap()
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: i32) {
        // SAFETY: `kill` takes no pointer, and the child is not reaped before `self` ends.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    pub fn wait(mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn request(target: &str, headers: &str, body: &str) -> String {
    let length = body.len();
    format!("{target} HTTP/1.1\r\nHost: test\r\n{headers}Content-Length: {length}\r\n\r\n{body}")
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never came true that {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub struct Connection(pub BufReader<TcpStream>);

impl Connection {
    pub fn send(&mut self, text: &str) -> &mut Self {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
        self
    }

    pub fn head(&mut self) -> (u16, BTreeMap<String, String>) {
        let mut lines = self.0.by_ref().lines().map(Result::unwrap);
        let status = lines.next().expect("an answer").split(' ').nth(1).unwrap().parse().unwrap();
        let header = |line: String| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        };
        (status, lines.map_while(header).collect())
    }

    #[track_caller]
    pub fn answer(&mut self, target: &str) -> Answer {
        let (status, headers) = self.head();
        let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        let answer = Answer { status, headers, body: String::from_utf8(body).unwrap() };
        assert_eq!(openapi::check(target, &answer), Ok(()), "{target}: {answer:?}");
        answer
    }

    /// Waits for the node to close it.
    pub fn ends(&mut self) -> bool {
        matches!(self.0.read(&mut [0]), Ok(0))
    }

    pub fn is_unanswered(&mut self) -> bool {
        self.0.get_ref().set_nonblocking(true).unwrap();
        self.0.fill_buf().is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<String> {
        serde_json::from_value(self.json(201)["ids"].take()).unwrap()
    }

    #[track_caller]
    pub fn numbers(&self) -> Vec<u64> {
        self.ids().iter().map(|id| id.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn fails(&self, status: u16, code: &str, mention: &str) {
        let problem = self.json(status);
        assert!(problem["code"] == code && problem["status"] == status, "{self:?}");
        assert!(problem["detail"].as_str().unwrap().contains(mention), "no {mention:?}: {self:?}");
        assert!(!self.body.contains(TOKEN), "{self:?}");
    }
}
