use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_snowmint");

/// A user with an empty state folder and no `SNOWMINT_*` variables of their own.
pub struct User {
    pub state: TempDir,
}

impl User {
    pub fn new() -> Self {
        Self { state: tempfile::tempdir().unwrap() }
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("SNOWMINT_STATE_DIR", self.state.path()).stdin(Stdio::null());
        // Windows opens no socket without it.
        command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command
    }

    /// `args` are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(args.split_whitespace());
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        run(&mut self.command(args))
    }

    pub fn feed(&self, args: &str, input: &[u8]) -> Ran {
        let mut child = spawn(self.command(args).stdin(Stdio::piped()));
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input).unwrap());
            child.wait_with_output().unwrap().into()
        })
    }

    /// A `new` that holds its lease, since nobody reads its output past the first ID.
    pub fn holder(&self, options: &str) -> Holder {
        let mut child = spawn(&mut self.command(&format!("new -n {} {options}", u64::MAX)));
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let first_id = line.trim().parse().expect("the holder mints");
        Holder { child, first_id }
    }

    pub fn worker_of(&self, id: &str) -> u64 {
        self.run(&format!("decode --json {id}")).json()[0]["worker"].as_u64().unwrap()
    }
}

/// Killed when dropped.
pub struct Holder {
    child: Child,
    pub first_id: u64,
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }
}

impl Ran {
    /// The output of a run that succeeded and had nothing to complain of.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(self.status == Some(0) && self.stderr.is_empty(), "{self:?}");
        &self.stdout
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<u64> {
        self.ok().lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        self.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn fails(&self, code: &str, mentions: &[&str]) {
        assert!(matches!(self.status, Some(1 | 2)) && self.stdout.is_empty(), "{self:?}");
        assert!(self.stderr.starts_with(&format!("snowmint: {code}: ")), "{self:?}");
        for text in mentions {
            assert!(self.stderr.contains(text), "no {text:?} in {self:?}");
        }
    }

    /// Whether `case` expects an error, after checking that this run gave it.
    #[track_caller]
    pub fn fails_as_in(&self, case: &Value) -> bool {
        let Some(error) = case.get("error") else { return false };
        let mentions = error["mentions"].as_array().unwrap().iter();
        let mentions: Vec<_> = mentions.map(|text| text.as_str().unwrap()).collect();
        self.fails(error["code"].as_str().unwrap(), &mentions);
        true
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The cases of the shared table for one call.
pub fn cases(call: &str) -> Vec<Value> {
    let table = std::fs::read_to_string(root().join("tests/vectors.json")).unwrap();
    let table: Value = serde_json::from_str(&table).unwrap();
    let all = table["cases"].as_array().unwrap().iter();
    let cases: Vec<_> = all.filter(|case| case["call"] == call).cloned().collect();
    assert!(!cases.is_empty(), "the table has no case for {call}");
    cases
}

/// A value of the table as a user would type it.
pub fn typed(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
