//! Where a pool's records are.
//!
//! A URL names the relation `SCHEMA.snowmint_records`, and release 0.1.0 knows no other. Migration
//! tools drop the tables that they don't know from the application's schema. So the table is in the
//! schema `snowmint`, and the named relation is a view of it. Every way to make a pool claims that
//! name in the same transaction, so of two that race, one is rolled back whole.

use super::wire::Wire;
use crate::net::error::{ServerError, ServerResult};

const OWN_SCHEMA: &str = "snowmint";
const NAMED_RELATION: &str = "snowmint_records";

/// PostgreSQL cuts a longer name short.
pub(crate) const MAX_NAME_BYTES: usize = 63;

/// One statement, so one snapshot: it never sees half of a relocation. It finds relations in the
/// catalog, because a lookup by name fails in a schema that the role may not use.
const STATE_QUERY: &str = "\
    SELECT current_setting('transaction_read_only') <> 'off', current_setting('fsync') = 'off', \
      'u' IN (named.relpersistence, own.relpersistence), \
      named.oid IS NOT NULL, named.relkind = 'v', \
      EXISTS (SELECT FROM pg_catalog.pg_depend \
        WHERE classid = 'pg_catalog.pg_rewrite'::regclass AND refobjid = own.oid \
        AND objid = (SELECT oid FROM pg_catalog.pg_rewrite \
          WHERE ev_class = named.oid AND rulename = '_RETURN')), \
      has_schema_privilege(schemas.named, 'CREATE'), schemas.own IS NOT NULL, own.oid IS NOT NULL, \
      has_schema_privilege(schemas.own, 'USAGE') AND has_table_privilege(own.oid, 'SELECT'), \
      has_table_privilege(own.oid, 'INSERT') AND has_table_privilege(own.oid, 'UPDATE') \
    FROM (SELECT (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = $1) AS named, \
      (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = 'snowmint') AS own) AS schemas \
    LEFT JOIN pg_catalog.pg_class AS named \
      ON named.relnamespace = schemas.named AND named.relname = 'snowmint_records' \
    LEFT JOIN pg_catalog.pg_class AS own ON own.relnamespace = schemas.own AND own.relname = $2";

/// The two relations of a URL's pool. They always come with their schemas: under `search_path`,
/// two roles could each find a pool of their own.
pub(super) struct Names {
    /// The URL's schema, unquoted.
    pub(super) schema: String,
    /// The name of our own table within its schema, unquoted.
    pub(super) table: String,
    /// The relation that the URL names, for SQL.
    pub(super) named: String,
    /// Our own table, for SQL. With `schema=snowmint` it is the named relation.
    pub(super) own: String,
}

impl Names {
    pub(super) fn of(schema: &str) -> Self {
        let schema = cut(schema, MAX_NAME_BYTES);
        let table = match schema {
            "public" => "records".to_owned(),
            OWN_SCHEMA => NAMED_RELATION.to_owned(),
            _ => fitted(format!("records_{schema}")),
        };
        let named = format!("{}.{NAMED_RELATION}", identifier(schema));
        let own = format!("{OWN_SCHEMA}.{}", identifier(&table));
        Self { schema: schema.to_owned(), table, named, own }
    }

    /// Whether there are two relations at all.
    pub(super) fn has_view(&self) -> bool {
        self.schema != OWN_SCHEMA
    }
}

/// A name that PostgreSQL keeps whole, so that two schemas never share a table.
fn fitted(name: String) -> String {
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let checksum = format!("_{:08x}", crc32fast::hash(name.as_bytes()));
    cut(&name, MAX_NAME_BYTES - checksum.len()).to_owned() + &checksum
}

fn cut(text: &str, most_bytes: usize) -> &str {
    (0..=most_bytes).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

pub(crate) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Which of the two relations exist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Location {
    Nowhere,
    /// Only the named relation, where release 0.1.0 puts a pool.
    Named,
    /// Our own table, and the view of it.
    Own,
    OwnWithoutView,
    /// Our own table, and other records under the named relation.
    Split,
}

/// What a connection learns of its server, in one round trip.
pub(super) struct ServerState {
    pub(super) is_read_only: bool,
    pub(super) skips_fsync: bool,
    pub(super) is_unlogged: bool,
    pub(super) location: Location,
    pub(super) named_is_view: bool,
    pub(super) may_create_named: bool,
    pub(super) has_own_schema: bool,
    pub(super) may_read_own: bool,
    /// To read it and to write it.
    pub(super) may_use_own: bool,
}

impl ServerState {
    pub(super) fn query(wire: &mut Wire, names: &Names) -> ServerResult<Self> {
        let values = [names.schema.as_bytes(), names.table.as_bytes()];
        let row = wire.run(&[(STATE_QUERY, &values)])?.pop().unwrap_or_default();
        let flags: Vec<_> = row.iter().map(|column| column == b"t").collect();
        let [
            is_read_only,
            skips_fsync,
            is_unlogged,
            has_named,
            named_is_view,
            named_shows_own,
            may_create_named,
            has_own_schema,
            has_own,
            may_read_own,
            may_write_own,
        ] = flags[..]
        else {
            return Err(ServerError::garbled());
        };
        let location = match (has_named, has_own) {
            (false, false) => Location::Nowhere,
            (true, false) => Location::Named,
            (false, true) => Location::OwnWithoutView,
            (true, true) if named_shows_own || !names.has_view() => Location::Own,
            (true, true) => Location::Split,
        };
        Ok(Self {
            is_read_only,
            skips_fsync,
            is_unlogged,
            location,
            named_is_view,
            may_create_named,
            has_own_schema,
            may_read_own,
            may_use_own: may_read_own && may_write_own,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_schemas_that_begin_alike_get_tables_of_their_own() {
        let [a, b, cut] = ["a", "b", "a and more"].map(|end| Names::of(&("é".repeat(31) + end)));
        assert!(a.table != b.table && a.table.len() <= MAX_NAME_BYTES);
        assert_eq!(a.table, cut.table);
    }
}
