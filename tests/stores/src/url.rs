//! Leaser strings, put together from parts that a test can change.

use std::fmt::{self, Display};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.');

#[derive(Clone, Default)]
#[must_use]
pub struct Url {
    scheme: &'static str,
    user: Option<String>,
    password: Option<String>,
    hosts: Vec<String>,
    path: String,
    query: Vec<(&'static str, String)>,
}

impl Url {
    pub(crate) fn new(scheme: &'static str) -> Self {
        Self { scheme, ..Self::default() }
    }

    pub(crate) fn is_mysql(&self) -> bool {
        self.scheme == "mysql"
    }

    pub fn scheme(self, scheme: &'static str) -> Self {
        Self { scheme, ..self }
    }

    pub fn user(self, user: &str) -> Self {
        Self { user: Some(user.to_owned()), ..self }
    }

    pub fn password(self, password: &str) -> Self {
        Self { password: Some(password.to_owned()), ..self }
    }

    pub fn without_password(self) -> Self {
        Self { password: None, ..self }
    }

    pub fn without_login(self) -> Self {
        Self { user: None, password: None, ..self }
    }

    pub fn hosts(self, hosts: impl IntoIterator<Item: Display>) -> Self {
        Self { hosts: hosts.into_iter().map(|host| host.to_string()).collect(), ..self }
    }

    /// With its first slash.
    pub fn path(self, path: &str) -> Self {
        Self { path: path.to_owned(), ..self }
    }

    pub fn with(self, key: &'static str, value: impl Display) -> Self {
        let mut url = self.without(key);
        url.query.push((key, value.to_string()));
        url
    }

    pub fn without(mut self, key: &str) -> Self {
        self.query.retain(|(other, _)| *other != key);
        self
    }
}

impl Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://", self.scheme)?;
        if let Some(user) = &self.user {
            write!(f, "{}", utf8_percent_encode(user, NON_ALPHANUMERIC))?;
            if let Some(password) = &self.password {
                write!(f, ":{}", utf8_percent_encode(password, NON_ALPHANUMERIC))?;
            }
            f.write_str("@")?;
        }
        write!(f, "{}{}", self.hosts.join(","), self.path)?;
        for (index, (key, value)) in self.query.iter().enumerate() {
            let separator = if index == 0 { '?' } else { '&' };
            write!(f, "{separator}{key}={}", utf8_percent_encode(value, IN_QUERY))?;
        }
        Ok(())
    }
}
