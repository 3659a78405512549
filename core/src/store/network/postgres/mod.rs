//! PostgreSQL: one table, and a row for each record.

mod wire;

use std::env;
use std::ops::RangeInclusive;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use self::wire::{Rows, Statement, Wire};
use super::fault::{Fault, Outcome, said};
use super::socket::{self, Deadline};
use super::tls::{Check, Tls};
use super::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, bail};
use crate::store::{Key, escaped};
use crate::text::digits;

const UNDEFINED_TABLE: &str = "42P01";
const INSUFFICIENT_PRIVILEGE: &str = "42501";

/// A rival's write, seen under an isolation level above the default.
const SERIALIZATION_FAILURE: &str = "40001";

/// How a `CREATE TABLE IF NOT EXISTS` fails when another session runs it at the same moment.
const CREATED_MEANWHILE: [&str; 3] = ["23505", "42P07", "42710"];

/// For this transaction alone. Only `remote_apply` is stronger than `on`, and is kept.
const DURABLY: Statement = (
    "SELECT set_config('lock_timeout', '5s', true), \
     set_config('client_min_messages', 'warning', true), set_config('synchronous_commit', \
     CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' \
     ELSE 'on' END, true)",
    &[],
);

/// An application's own URL may have these. We have our deadlines, and always need the primary.
const IGNORED_OPTIONS: [&str; 7] = [
    "connect_timeout",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "target_session_attrs",
    "tcp_user_timeout",
];

struct Postgres {
    /// `None` for `sslmode=disable`.
    tls: Option<Tls>,
    needs_tls: bool,
    user: String,
    password: Option<String>,
    settings: Vec<(&'static str, String)>,
    /// Always with its schema: under `search_path`, two roles could each find a pool of their own.
    table: String,
}

pub(super) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let user =
        url.user.take().or_else(|| ["PGUSER", "USER", "LOGNAME"].into_iter().find_map(variable));
    let Some(user) = user else {
        bail!(InvalidArgument, "the leaser names no user; write postgres://user@host/database");
    };
    let database = url.take("dbname")?.unwrap_or_else(|| url.path.clone());
    if database.is_empty() {
        // libpq would take the user's name, which would give each user a pool of their own.
        bail!(InvalidArgument, "the leaser names no database; write postgres://user@host/database");
    }
    let schema = url.take("schema")?.unwrap_or_else(|| "public".to_owned());
    let shown = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().replace("%5F", "_");
    url.shown_tail = match schema.as_str() {
        "public" => format!("/{}", shown(&database)),
        _ => format!("/{}?schema={}", shown(&database), shown(&schema)),
    };

    let name = url.take("application_name")?.unwrap_or_else(|| "snowmint".to_owned());
    let mut settings = vec![
        ("database", database),
        ("application_name", name),
        ("client_encoding", "UTF8".into()),
    ];
    settings.extend(url.take("options")?.map(|options| ("options", options)));
    IGNORED_OPTIONS.into_iter().try_for_each(|option| url.take(option).map(drop))?;
    for option in ["channel_binding", "gssencmode"] {
        if url.take(option)?.is_some_and(|demand| demand == "require") {
            bail!(
                Unsupported,
                "`{option}` cannot be required; drop it, and use sslmode=verify-full"
            );
        }
    }
    let (tls, needs_tls) = tls_of(url)?;
    Ok(Box::new(Postgres {
        tls,
        needs_tls,
        user,
        password: url.password.take().or_else(|| variable("PGPASSWORD")),
        settings,
        table: format!("\"{}\".snowmint_records", schema.replace('"', "\"\"")),
    }))
}

/// libpq's `sslmode`, and whether the server must have TLS.
fn tls_of(url: &mut Url) -> Result<(Option<Tls>, bool)> {
    let tls = Tls::from_url(url)?;
    // Anyone can get a certificate from the system's authorities, so only its name means much.
    let issuer = if tls.authority.is_some() { Check::Issuer } else { Check::IssuerAndName };
    let if_rooted = if tls.has_root { issuer } else { Check::Nothing };
    let mode = url.take("sslmode")?.map(|mode| mode.to_ascii_lowercase());
    let (check, needs_tls) = match mode.as_deref() {
        Some("disable") => return Ok((None, false)),
        // Who names a certificate does not mean to go without TLS.
        None => (if_rooted, tls.is_configured()),
        Some("allow" | "prefer") => (if_rooted, false),
        Some("require") => (if_rooted, true),
        Some("verify-ca") => (issuer, true),
        Some("verify-full") => (Check::IssuerAndName, true),
        Some(_) => bail!(
            InvalidArgument,
            "`sslmode` is unknown; use disable, allow, prefer, require, verify-ca or verify-full"
        ),
    };
    Ok((Some(tls.checking(check)), needs_tls))
}

impl Backend for Postgres {
    fn connect(&self, address: &Address, deadline: &Deadline) -> Outcome<Box<dyn Connection + '_>> {
        let mut stream = socket::connect(address, deadline)?;
        if let Some(tls) = self.tls.as_ref().filter(|_| !address.is_folder()) {
            if wire::offers_tls(&mut stream)? {
                stream = tls.wrap(stream, address)?;
            } else if self.needs_tls {
                let remedy = "turn on the server's `ssl`, or lower `sslmode`";
                return Err(Fault::new(Code::StoreDenied, "has no TLS", remedy));
            }
        }
        let mut wire = Wire::sign_in(stream, &self.user, self.password.as_deref(), &self.settings)?;
        // A standby's old copy of a record would look like a rollback.
        let read_only = wire.run(&[("SELECT current_setting('transaction_read_only')", &[])])??;
        if single(read_only).is_none_or(|setting| setting != b"off") {
            return Err(Fault::unavailable("is a standby or read-only, and we need the primary"));
        }
        Ok(Box::new(Client { wire, table: &self.table }))
    }
}

fn single(mut rows: Rows) -> Option<Vec<u8>> {
    rows.pop()?.pop()
}

struct Client<'a> {
    wire: Wire,
    table: &'a str,
}

impl Client<'_> {
    /// A table that is not there has no rows.
    fn select(&mut self, statement: Statement<'_>) -> Outcome<Rows> {
        match self.wire.run(&[statement])? {
            Err(refusal) if refusal.state == UNDEFINED_TABLE => Ok(Rows::new()),
            rows => Ok(rows?),
        }
    }

    fn create_table(&mut self) -> Outcome<()> {
        let sql = format!(
            "CREATE TABLE IF NOT EXISTS {} (namespace text NOT NULL, name text NOT NULL, \
             value text NOT NULL, PRIMARY KEY (namespace, name))",
            self.table
        );
        match self.wire.run(&[(&sql, &[])])? {
            Err(refusal) if refusal.state == INSUFFICIENT_PRIVILEGE => Err(Fault::new(
                Code::StoreDenied,
                format!("has no table {}, and {}", self.table, said(&refusal.message)),
                "have its owner run the CREATE TABLE of docs/stores.md, or set `schema`",
            )),
            Err(refusal) if !CREATED_MEANWHILE.contains(&refusal.state.as_str()) => {
                Err(refusal.into())
            }
            _ => Ok(()),
        }
    }
}

impl Connection for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Outcome<Option<Vec<u8>>> {
        let sql = format!("SELECT value FROM {} WHERE namespace = $1 AND name = $2", self.table);
        let (namespace, name) = (escaped(key.namespace), key.name.to_string());
        self.select((&sql, &[namespace.as_bytes(), name.as_bytes()])).map(single)
    }

    fn list(&mut self, namespace: &str) -> Outcome<Vec<(String, Vec<u8>)>> {
        let sql = format!("SELECT name, value FROM {} WHERE namespace = $1", self.table);
        let named = |row: Vec<_>| {
            let [name, value] = row.try_into().map_err(|_| Fault::garbled())?;
            Ok((String::from_utf8(name).unwrap_or_default(), value))
        };
        self.select((&sql, &[escaped(namespace).as_bytes()]))?.into_iter().map(named).collect()
    }

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Outcome<bool> {
        let table = self.table;
        let sql = match old {
            Some(_) => format!(
                "UPDATE {table} SET value = $3 WHERE namespace = $1 AND name = $2 AND value = $4 \
                 RETURNING 1"
            ),
            None => format!(
                "INSERT INTO {table} (namespace, name, value) VALUES ($1, $2, $3) \
                 ON CONFLICT (namespace, name) DO NOTHING RETURNING 1"
            ),
        };
        let (namespace, name) = (escaped(key.namespace), key.name.to_string());
        let mut values = vec![namespace.as_bytes(), name.as_bytes(), new];
        values.extend(old);
        match self.wire.run(&[DURABLY, (&sql, &values)])? {
            // The caller tries again.
            Err(refusal) if refusal.state == UNDEFINED_TABLE && key.name.may_found_namespace() => {
                self.create_table().map(|()| false)
            }
            Err(refusal) if refusal.state == SERIALIZATION_FAILURE => Ok(false),
            written => Ok(!written?.is_empty()),
        }
    }

    fn clock_ms(&mut self) -> Outcome<RangeInclusive<u64>> {
        let sql = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
        let text = single(self.wire.run(&[(sql, &[])])??).unwrap_or_default();
        let now_ms = str::from_utf8(&text).ok().and_then(digits).ok_or_else(Fault::garbled)?;
        Ok(now_ms..=now_ms)
    }
}
