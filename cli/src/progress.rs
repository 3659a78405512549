//! A line on the terminal that shows how far a long input has been read.

use std::cell::Cell;
use std::io::{self, IsTerminal, Read, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

const REDRAW_AFTER: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Progress {
    is_shown: bool,
    /// Results that scroll by on the terminal would be torn by a line that keeps changing.
    is_redrawn: bool,
    rows: u64,
    bytes_read: Rc<Cell<u64>>,
    length: Option<u64>,
    drawn_at: Option<Instant>,
    /// How many characters of the line are on the screen.
    width: usize,
}

impl Progress {
    pub fn hidden() -> Self {
        Self::default()
    }

    /// Shown only if standard error is a terminal, so that no log fills with it.
    pub fn on_terminal() -> Self {
        let mut progress = Self::default();
        progress.is_shown = io::stderr().is_terminal();
        progress.is_redrawn = progress.is_shown && !io::stdout().is_terminal();
        progress
    }

    /// Counts the bytes of `input`, which has `length` in all if that is known.
    pub fn follow<R: Read>(&mut self, input: R, length: Option<u64>) -> Counted<R> {
        self.length = length;
        Counted { input, bytes_read: Rc::clone(&self.bytes_read) }
    }

    pub fn count_row(&mut self) {
        self.rows += 1;
        if self.is_redrawn && self.drawn_at.is_none_or(|at| at.elapsed() >= REDRAW_AFTER) {
            let line = self.line();
            show(&format!("\r{line}"));
            (self.drawn_at, self.width) = (Some(Instant::now()), line.len());
        }
    }

    pub fn erase(&mut self) {
        if self.width > 0 {
            show(&format!("\r{}\r", " ".repeat(std::mem::take(&mut self.width))));
        }
    }

    /// Leaves the last count on the screen.
    pub fn finish(&mut self) {
        self.erase();
        if self.is_shown {
            show(&format!("{}\n", self.line()));
        }
    }

    fn line(&self) -> String {
        let percent = self.length.and_then(|all| (100 * self.bytes_read.get()).checked_div(all));
        let share = percent.map(|percent| format!(" ({}%)", percent.min(100))).unwrap_or_default();
        format!("snowmint: rows read: {}{share}", self.rows)
    }
}

/// So that the error which ends a run has a line of its own.
impl Drop for Progress {
    fn drop(&mut self) {
        self.erase();
    }
}

/// A terminal that has gone away is no reason to stop the work.
fn show(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub struct Counted<R> {
    input: R,
    bytes_read: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.bytes_read.set(self.bytes_read.get() + count as u64);
        Ok(count)
    }
}
