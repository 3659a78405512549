//! `snowmint encrypt`, `decrypt` and `scatter`. No message shows a key, or what may be one.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use snowmint::{Cipher, Code, Error, Result, SnowflakeId};

use crate::conversion::{Conversion, Refusal};
use crate::inputs::Input;
use crate::pasted;
use crate::progress::Progress;
use crate::report::Outcome;

const KEY_VARIABLE: &str = "SNOWMINT_KEY";

/// Far more than a key and its line break. The file may be an endless device.
const MAX_KEY_FILE_BYTES: u64 = 1024;

/// No ID has this many digits in a row, and half a key has.
const KEY_LIKE_DIGITS: usize = 32;

#[derive(Args)]
pub struct Ids {
    /// 63-bit IDs; with none or -, one a line from standard input
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<OsString>,
    #[command(flatten)]
    input: Input,
}

impl Ids {
    /// In a table, the results get the name `column`.
    pub fn run(
        &self,
        column: &'static str,
        map: impl Fn(SnowflakeId) -> Result<SnowflakeId>,
        out: &mut impl Write,
    ) -> Outcome {
        self.input.convert(&self.ids, Mapping { column, map }, Progress::hidden(), out)
    }
}

struct Mapping<M> {
    column: &'static str,
    map: M,
}

impl<M: Fn(SnowflakeId) -> Result<SnowflakeId>> Conversion for Mapping<M> {
    type Value = SnowflakeId;

    fn convert(&self, text: &str) -> Result<SnowflakeId, Refusal> {
        Ok((self.map)(id(text)?)?)
    }

    fn write_line(&self, id: &SnowflakeId, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{id}")
    }

    fn columns(&self) -> Vec<&'static str> {
        vec![self.column]
    }

    fn write_cells(
        &self,
        id: &SnowflakeId,
        delimiter: char,
        out: &mut impl Write,
    ) -> io::Result<()> {
        write!(out, "{delimiter}{id}")
    }
}

#[derive(Args)]
pub struct Keyed {
    #[command(flatten)]
    ids: Ids,
    /// A file with the key, as 64 hex digits or 32 raw bytes. Without it, SNOWMINT_KEY has the
    /// digits
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Text, such as a table's name, that gives another map from the same key
    #[arg(long, value_name = "TEXT")]
    tweak: Option<String>,
}

impl Keyed {
    pub fn run(
        &self,
        column: &'static str,
        map: impl Fn(&Cipher, SnowflakeId) -> Result<SnowflakeId>,
        out: &mut impl Write,
    ) -> Outcome {
        let tweak = self.tweak.as_deref().unwrap_or_default();
        let cipher = Cipher::with_tweak(&self.key()?, tweak.as_bytes())?;
        self.ids.run(column, |id| map(&cipher, id), out)
    }

    fn key(&self) -> Result<Vec<u8>> {
        match (&self.key_file, env::var_os(KEY_VARIABLE)) {
            (Some(path), _) => key_in_file(path),
            (None, Some(digits)) => from_hex(digits.as_encoded_bytes(), KEY_VARIABLE),
            (None, None) => Err(mistake(format!(
                "there is no key; pass --key-file, or set {KEY_VARIABLE} to 64 hex digits"
            ))),
        }
    }
}

fn id(text: &str) -> Result<SnowflakeId> {
    if text.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= KEY_LIKE_DIGITS) {
        let message =
            format!("it is too long for an ID; a key goes in --key-file or {KEY_VARIABLE}");
        return Err(Error::new(Code::InvalidId, message));
    }
    text.parse().map_err(|error| pasted::explain(text, error))
}

fn key_in_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_KEY_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(|cause| {
            mistake(format!("cannot read --key-file: {cause}; name the key's file"))
        })?;
    // Random bytes are never all text, so 32 characters are a short key or a password.
    let is_text = bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    if is_text { from_hex(&bytes, "--key-file") } else { Ok(bytes) }
}

fn from_hex(digits: &[u8], source: &str) -> Result<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(&pair[0])? << 4 | digit(pair.get(1)?)?) as u8);
    digits.trim_ascii().chunks(2).map(byte).collect::<Option<_>>().ok_or_else(|| {
        mistake(format!(
            "the key in {source} is not hex; give 64 hex digits, as from `openssl rand -hex 32`"
        ))
    })
}

fn mistake(message: String) -> Error {
    Error::new(Code::InvalidArgument, message)
}
