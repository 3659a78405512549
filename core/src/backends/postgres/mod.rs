//! PostgreSQL: one table, and a row for each record.

mod config;
mod hazards;
mod place;
mod relocate;
mod script;
mod wire;

use std::ops::RangeInclusive;

use self::config::Config;
use self::hazards::Hazards;
use self::place::{Names, Place, Survey};
use self::script::Script;
use self::wire::{Refusal, Rows, Statement, Wire};
use super::network::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result};
use crate::net::allowance::Allowance;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::socket::Deadline;
use crate::store::{Key, Relocated, escaped};
use crate::text::digits;

const UNDEFINED_TABLE: &str = "42P01";
const INSUFFICIENT_PRIVILEGE: &str = "42501";

/// A rival's write, seen under an isolation level above the default.
const SERIALIZATION_FAILURE: &str = "40001";

/// How a `CREATE` fails when another session has taken the name since we looked.
const CREATED_MEANWHILE: [&str; 4] = ["23505", "42P06", "42P07", "42710"];

/// For this transaction alone. Only `remote_apply` is stronger than `on`, and is kept.
const DURABLY: Statement = (
    "SELECT set_config('lock_timeout', '5s', true), \
     set_config('client_min_messages', 'warning', true), set_config('synchronous_commit', \
     CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' \
     ELSE 'on' END, true)",
    &[],
);

struct Postgres {
    config: Config,
    names: Names,
    hazards: Hazards,
}

pub(crate) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let config = config::parse(url)?;
    let hosts: Vec<_> = url.hosts.iter().map(Address::to_string).collect();
    let hazards = Hazards::of(format!("{}://{}{}", url.scheme, hosts.join(","), url.shown_tail));
    Ok(Box::new(Postgres { names: Names::of(&config.schema), config, hazards }))
}

impl Backend for Postgres {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let Self { config, names, hazards } = self;
        let mut wire = config.sign_in(address, deadline)?;
        let survey = Survey::take(&mut wire, names)?;
        // A standby's old copy of a record would look like a rollback.
        if survey.is_read_only {
            return Err(ServerError::unavailable(
                "is a standby or read-only, and we need the primary",
            ));
        }
        Ok(Box::new(Client { wire, names, hazards, survey }))
    }
}

fn single(mut rows: Rows) -> Option<Vec<u8>> {
    rows.pop()?.pop()
}

fn named_values(rows: Rows) -> ServerResult<Vec<(String, Vec<u8>)>> {
    let named = |row: Vec<_>| {
        let [name, value] = row.try_into().map_err(|_| ServerError::garbled())?;
        Ok((String::from_utf8(name).unwrap_or_default(), value))
    };
    rows.into_iter().map(named).collect()
}

fn was_created_meanwhile(refusal: &Refusal) -> bool {
    CREATED_MEANWHILE.contains(&refusal.state.as_str())
}

struct Client<'a> {
    wire: Wire,
    names: &'a Names,
    hazards: &'a Hazards,
    survey: Survey,
}

impl<'a> Client<'a> {
    /// The relation to read and write.
    fn table(&self) -> ServerResult<&'a str> {
        let Names { named, own, .. } = self.names;
        self.hazards.report(&self.survey, self.names);
        match self.survey.place {
            Place::Own if self.survey.may_use_own => Ok(own),
            Place::OwnWithoutView if self.survey.may_read_own => Ok(own),
            Place::Nowhere | Place::Named | Place::Own => Ok(named),
            Place::OwnWithoutView => Err(ServerError::new(
                Code::StoreDenied,
                format!("has the pool in {own}, which this role may not use, and no view {named}"),
                "have its owner run the GRANTs of docs/postgresql.md",
            )),
            Place::Split => Err(ServerError::new(
                Code::StoreUnsafe,
                format!(
                    "has two pools for this URL, {own} and {named}, which can repeat each other's \
                     IDs. Release 0.1.0 makes the second when a migration tool has dropped the \
                     view of that name"
                ),
                "run `snowmint pool relocate` to merge them",
            )),
        }
    }

    fn survey_again(&mut self) -> ServerResult<()> {
        self.survey = Survey::take(&mut self.wire, self.names)?;
        Ok(())
    }

    /// A pool that is not there has no rows. A view that has just been dropped is not that.
    fn select(
        &mut self,
        allowance: fn() -> Allowance,
        sql: impl Fn(&str) -> String,
        values: &[&[u8]],
    ) -> ServerResult<Rows> {
        if self.survey.place != Place::Nowhere {
            match self.wire.run_within(allowance(), &[(&sql(self.table()?), values)])? {
                Err(refusal) if refusal.state == UNDEFINED_TABLE => {}
                rows => return Ok(rows?),
            }
        }
        self.survey_again()?;
        let table = self.table()?;
        if self.survey.place == Place::Nowhere {
            return Ok(Rows::new());
        }
        Ok(self.wire.run_within(allowance(), &[(&sql(table), values)])??)
    }

    /// Makes the pool in the best place that the role's privileges allow.
    fn create_pool(&mut self) -> ServerResult<()> {
        let (names @ Names { named, own, .. }, survey) = (self.names, &self.survey);
        let own_table = || Script::new(names).own_schema(survey).table(own);
        let mut ways = Vec::new();
        if names.has_view() {
            // Default privileges reach only the view, and the table must keep them for the next.
            ways.push(own_table().view().copy_grants(named, own));
            ways.push(Script::new(names).table(named));
        }
        ways.push(own_table());
        let mut denial = String::new();
        for script in ways {
            match script.run(&mut self.wire)? {
                Err(refusal) if refusal.state == INSUFFICIENT_PRIVILEGE => denial = refusal.message,
                Err(refusal) if !was_created_meanwhile(&refusal) => return Err(refusal.into()),
                _ => return self.survey_again(),
            }
        }
        Err(ServerError::new(
            Code::StoreDenied,
            format!("has neither {own} nor {named}, and {}", said(&denial)),
            "have the database's owner run the SQL of docs/postgresql.md",
        ))
    }

    /// We do not need the view, so a failure only warns.
    fn restore_view(&mut self) -> ServerResult<()> {
        if !self.survey.may_create_named {
            self.hazards.report_missing_view(self.names, "this role may not create it");
            return Ok(());
        }
        match Script::new(self.names).view().run(&mut self.wire)? {
            Err(refusal) if !was_created_meanwhile(&refusal) => {
                self.hazards.report_missing_view(self.names, &said(&refusal.message));
                Ok(())
            }
            // A rival for the name may have been release 0.1.0, with a table.
            _ => self.survey_again(),
        }
    }
}

impl Connection for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> ServerResult<Option<Vec<u8>>> {
        self.hazards.look_around(&mut self.wire, self.names, key.namespace)?;
        let sql =
            |table: &str| format!("SELECT value FROM {table} WHERE namespace = $1 AND name = $2");
        let (namespace, name) = (escaped(key.namespace), key.name.to_string());
        self.select(Allowance::for_record, sql, &[namespace.as_bytes(), name.as_bytes()])
            .map(single)
    }

    fn list(&mut self, namespace: &str) -> ServerResult<Vec<(String, Vec<u8>)>> {
        let sql = |table: &str| format!("SELECT name, value FROM {table} WHERE namespace = $1");
        named_values(self.select(Allowance::for_listing, sql, &[escaped(namespace).as_bytes()])?)
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> ServerResult<bool> {
        match self.survey.place {
            // The caller tries again.
            Place::Nowhere if key.name.may_found_namespace() => {
                return self.create_pool().map(|()| false);
            }
            Place::OwnWithoutView if self.survey.may_use_own => self.restore_view()?,
            _ => {}
        }
        let table = self.table()?;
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
            Err(refusal) if refusal.state == UNDEFINED_TABLE && key.name.may_found_namespace() => {
                self.survey_again().map(|()| false)
            }
            Err(refusal) if refusal.state == SERIALIZATION_FAILURE => Ok(false),
            written => Ok(!written?.is_empty()),
        }
    }

    fn clock_ms(&mut self) -> ServerResult<RangeInclusive<u64>> {
        let sql = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
        let text = single(self.wire.run(&[(sql, &[])])??).unwrap_or_default();
        let now_ms =
            str::from_utf8(&text).ok().and_then(digits).ok_or_else(ServerError::garbled)?;
        Ok(now_ms..=now_ms)
    }

    fn relocate(&mut self) -> ServerResult<Relocated> {
        relocate::relocate(&mut self.wire, self.names)
    }
}
