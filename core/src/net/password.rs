//! A store's password, which may be in a file so that it can be rotated without a restart.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::error::{ServerError, ServerResult};
use crate::endpoint::Url;
use crate::error::{Code, Result, bail, error};
use crate::text::MAX_PARSED_BYTES;

pub(crate) enum Password {
    Text(String),
    File(PathBuf),
}

impl Password {
    pub(crate) fn from_url(url: &mut Url) -> Result<Option<Self>> {
        match (url.password.take(), url.options.take("password_file")?) {
            (Some(_), Some(_)) => {
                bail!(InvalidArgument, "the leaser has a password and `password_file`; keep one")
            }
            (text, None) => Ok(text.map(Self::Text)),
            // Absolute, because a daemon changes its folder.
            (None, Some(path)) => std::path::absolute(path)
                .map(|path| Some(Self::File(path)))
                .map_err(|_| error!(InvalidArgument, "`password_file` is empty; name a file")),
        }
    }

    /// The password as it is now.
    pub(crate) fn read(&self) -> ServerResult<String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            // The path is not shown, since someone may have put the password in its place.
            Self::File(path) => read_file(path).map_err(|error| {
                let cause = format!("needs the `password_file`, which cannot be used: {error}");
                let remedy = "name a readable file that holds only the password";
                ServerError::new(Code::InvalidArgument, cause, remedy)
            }),
        }
    }
}

/// The one line of a file that holds a secret.
pub(crate) fn read_file(path: &Path) -> io::Result<String> {
    // A pipe could block past the deadline, and would be empty for the next connection.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_PARSED_BYTES as u64 {
        return Err(io::Error::other("it is not a regular file of up to 64 KiB"));
    }
    let text = fs::read_to_string(path)?;
    let password = text.trim_end_matches(['\r', '\n']);
    if password.is_empty() || password.contains(['\0', '\n']) {
        return Err(io::Error::other("it does not hold exactly one line of text"));
    }
    Ok(password.to_owned())
}

/// The user and the password, for a store that takes no password without a user.
pub(crate) fn credentials(url: &mut Url) -> Result<Option<(String, Password)>> {
    match (url.user.take(), Password::from_url(url)?) {
        (None, Some(_)) => bail!(
            InvalidArgument,
            "the leaser has a password but no user; write user:password@ before the host"
        ),
        (user, password) => Ok(user.zip(password.or(Some(Password::Text(String::new()))))),
    }
}
