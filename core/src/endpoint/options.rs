//! The options of a URL, after its `?`.

use percent_encoding::percent_decode_str;

use crate::error::{Result, bail, error};
use crate::text::nearest;

const MAX_SHOWN_KEY_BYTES: usize = 48;

struct Given {
    key: String,
    value: String,
    /// An unescaped `&` in a password makes an option of its remainder.
    may_be_secret: bool,
}

pub(crate) struct Options {
    given: Vec<Given>,
    /// The keys that the back end has asked for.
    known: Vec<&'static str>,
}

/// Drivers spell one option as `connect_timeout`, `connect-timeout` and `connectTimeout`.
fn plain(key: &str) -> String {
    key.replace(['_', '-'], "").to_ascii_lowercase()
}

impl Options {
    pub(crate) fn parse(query: &str) -> Result<Self> {
        let (mut given, mut follows_password) = (Vec::new(), false);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let is_name = pair.contains('=')
                && (1..=MAX_SHOWN_KEY_BYTES).contains(&key.len())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
            let may_be_secret = follows_password || !is_name;
            given.push(Given { key: key.to_owned(), value: decode(value)?, may_be_secret });
            follows_password |= plain(key).ends_with("password");
        }
        Ok(Self { given, known: Vec::new() })
    }

    /// The value of an option that the back end knows.
    pub(crate) fn take(&mut self, key: &'static str) -> Result<Option<String>> {
        self.take_any(key, &[])
    }

    /// As [`Self::take`], for an option that other drivers have under the names `aliases`.
    pub(crate) fn take_any(
        &mut self,
        key: &'static str,
        aliases: &[&str],
    ) -> Result<Option<String>> {
        self.known.push(key);
        let names: Vec<_> = aliases.iter().chain([&key]).map(|name| plain(name)).collect();
        let mut values = self.given.extract_if(.., |given| names.contains(&plain(&given.key)));
        match (values.next(), values.next()) {
            (first, None) => Ok(first.map(|given| given.value)),
            _ => bail!(InvalidArgument, "the leaser sets `{key}` twice; keep one"),
        }
    }

    /// Drops the options that `keys` lists between spaces, and gives the first that was there.
    #[allow(dead_code, reason = "only some stores call it, and a build may have none")]
    pub(crate) fn discard<'a>(&mut self, keys: &'a str) -> Option<&'a str> {
        let mut first = None;
        for key in keys.split_whitespace() {
            let name = plain(key);
            if self.given.extract_if(.., |given| plain(&given.key) == name).count() > 0 {
                first.get_or_insert(key);
            }
        }
        first
    }

    /// Refuses what no back end took.
    pub(crate) fn finish(self, scheme: &str) -> Result<()> {
        let Some(Given { key, may_be_secret, .. }) = self.given.first() else { return Ok(()) };
        let option = match may_be_secret {
            true => "an unknown option, which is not shown as it may be part of a password".into(),
            false => format!("the unknown option `{key}`"),
        };
        bail!(
            InvalidArgument,
            "the leaser has {option}, and the nearest is `{}`; correct or remove it, and write a & \
             in a value as %26. {scheme}:// takes {}",
            nearest(key, self.known.iter().copied()),
            self.known.join(", ")
        )
    }
}

pub(super) fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    decoded.map(String::from).ok_or_else(|| {
        error!(
            InvalidArgument,
            "the leaser has a percent-encoded part that is not text; write a % as %25"
        )
    })
}
