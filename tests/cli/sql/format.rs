//! What `snowmint sql install` stores. A later release finds it in its users' databases, so it must
//! keep these names and their meaning, or migrate them.

use super::support::*;

const RELATIONS: &str = "SELECT relname, relkind, relpersistence FROM pg_class \
    WHERE relnamespace = 'ids'::regnamespace AND relkind <> 'i' ORDER BY relname;";

const COLUMNS: &str = "SELECT attname || ' ' || atttypid::regtype FROM pg_attribute \
    WHERE attrelid = 'ids.snowmint_lease'::regclass AND attnum > 0 ORDER BY attnum;";

const FUNCTIONS: &str = "SELECT format('%s(%s) %s', proname, \
    pg_get_function_arguments(oid), prorettype::regtype) COLLATE \"C\" \
    FROM pg_proc WHERE pronamespace = 'ids'::regnamespace ORDER BY 1;";

/// Whether the lease's row names this database as the release that wrote it did.
const LEASE: &str = "SELECT state, namespace, worker, database_id = concat_ws('/', \
    system_identifier, pg_database.oid, 'ids.snowmint_counter'::regclass::oid) \
    FROM ids.snowmint_lease, pg_control_system(), pg_database WHERE datname = current_database();";

/// The worker, and the last ID's tick and sequence, as the sequences hold them.
const STAMP: &str = "SELECT base.last_value >> 49, \
    counter.last_value + (base.last_value & ((1::bigint << 49) - 1)) \
    FROM ids.snowmint_logged_base AS base, ids.snowmint_counter AS counter;";

#[test]
fn a_schema_keeps_its_names_and_the_meaning_of_its_sequences() {
    let Some(server) = postgres() else { return };
    install(&server.url(), "--schema ids --layout worker=8,sequence=8,shard=6 --workers 7");
    let mut session = Session::on(&server.url());
    let mut has = |query, lines: &[&str]| assert_eq!(session.run(query), lines.join("\n"));
    has(
        RELATIONS,
        &[
            "snowmint_base|S|u",
            "snowmint_counter|S|p",
            "snowmint_lease|r|p",
            "snowmint_logged_base|S|p",
        ],
    );
    has(
        COLUMNS,
        &[
            "database_id text",
            "state text",
            "pool text",
            "namespace text",
            "worker bigint",
            "token text",
            "next_holder text",
            "last_used_ms bigint",
        ],
    );
    // `CREATE OR REPLACE` can change neither a parameter's name nor a result's type.
    has(
        FUNCTIONS,
        &[
            "max_id(t timestamp with time zone) bigint",
            "max_uuid7(t timestamp with time zone) uuid",
            "min_id(t timestamp with time zone) bigint",
            "min_uuid7(t timestamp with time zone) uuid",
            "next_id() bigint",
            "next_id_in_shard(shard integer) bigint",
            "shard_of(id bigint) integer",
            "snowmint_catch_up(clock_tick bigint) bigint",
            "snowmint_clock_tick() bigint",
            "snowmint_database_id() text",
            "snowmint_layout() text",
            "snowmint_mint() bigint",
            "snowmint_try(base bigint, counter bigint, least_tick bigint) bigint",
            "snowmint_worker() bigint",
            "time_of(id bigint) timestamp with time zone",
            "time_of(id uuid) timestamp with time zone",
            "uuid7() uuid",
            "worker_of(id bigint) integer",
        ],
    );
    has(LEASE, &["active|default|7|t"]);
    has(
        "SELECT ids.snowmint_layout();",
        &[
            "epoch=1704067200000,tick=1,time=41,worker=8,sequence=8,datacenter=0,order=worker-sequence,shard=6",
        ],
    );

    let id = numbers(&session.run("SELECT ids.next_id_in_shard(5);"))[0];
    let (tick, sequence) = (id >> 22, id >> 6 & 0xff);
    assert_eq!(session.run(STAMP), format!("7|{}", tick << 8 | sequence));
}
