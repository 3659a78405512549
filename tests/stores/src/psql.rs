//! A session of PostgreSQL's own client, which stays open between statements.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{Program, Url};

const END: &str = "end of the answer";

/// It is killed when it is dropped.
pub struct Psql {
    child: Child,
    output: BufReader<PipeReader>,
}

impl Psql {
    pub fn connect(url: &Url) -> Result<Self> {
        let (output, sink) = io::pipe()?;
        let mut psql = Program::PSQL.command()?;
        psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--no-password"]);
        psql.env("PGTZ", "UTC").arg(url.to_string());
        let child = psql.stdin(Stdio::piped()).stdout(sink.try_clone()?).stderr(sink).spawn()?;
        Ok(Self { child, output: BufReader::new(output) })
    }

    /// Runs statements that each end in a semicolon, and gives what they printed.
    pub fn run(&mut self, statements: &str) -> Result<String> {
        self.send(statements)?;
        self.receive()
    }

    /// Starts them, for [`Self::receive`].
    pub fn send(&mut self, statements: &str) -> Result<()> {
        let input = self.child.stdin.as_mut().context("the input is piped")?;
        Ok(writeln!(input, "{statements}\n\\echo {END}")?)
    }

    /// It is an error if any of the statements failed.
    pub fn receive(&mut self) -> Result<String> {
        let mut answer = String::new();
        loop {
            ensure!(self.output.read_line(&mut answer)? > 0, "psql has ended:\n{answer}");
            if let Some(answer) = answer.trim_end().strip_suffix(END) {
                ensure!(!answer.contains("ERROR:  "), "{answer}");
                return Ok(answer.trim_end().to_owned());
            }
        }
    }
}

impl Drop for Psql {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
