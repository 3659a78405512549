//! What only PostgreSQL has.

use snowmint::{Code, Snowflake};
use snowmint_store_tests::{
    Kind, PgBouncer, Port, Program, Proxy, Server, Setup, Tls, USER, are_installed, manual_sql,
};

use crate::alone::alone;
use crate::processes::assert_fifty_start_together;
use crate::support::*;

#[test]
fn pgbouncer_in_transaction_mode_changes_nothing() {
    if !are_installed(&[Program::PGBOUNCER]) {
        return;
    }
    on(Kind::Postgres, |kind| {
        alone(|| {
            let mut server = Server::start(kind).unwrap();
            let bouncer = PgBouncer::in_front_of(&server).unwrap();
            assert_fifty_start_together(&bouncer.url().to_string());
            assert_works(bouncer.url());
            Holder::open(Snowflake::builder(), bouncer.url()).renew();
            let wrong = bouncer.url().password(SECRET);
            assert_refused(Snowflake::builder(), wrong, Code::StoreDenied, &["password"]);

            // A session's `synchronous_commit` would not have lasted until the write.
            let _last = open(Snowflake::builder().workers("1023").permanent(true), bouncer.url());
            server.kill().unwrap();
            server.bring_back().unwrap();
            assert_eq!(entry(server.url(), 1023).state.as_str(), "permanent");
        });
    });
}

#[test]
fn a_role_that_may_not_create_tables_works_after_the_manuals_sql() {
    on(Kind::Postgres, |kind| {
        let server = Server::start(kind).unwrap();
        for place in ["SCHEMA public", "DATABASE postgres"] {
            server.sql(&format!("REVOKE CREATE ON {place} FROM {USER}, PUBLIC;")).unwrap();
        }
        assert_refused(
            Snowflake::builder(),
            server.url(),
            Code::StoreDenied,
            &["snowmint_records"],
        );

        server.sql(&manual_sql("postgresql").unwrap()).unwrap();

        assert_works(server.url());
        Holder::open(Snowflake::builder(), server.url()).renew();
        let may_delete =
            format!("SELECT has_table_privilege('{USER}', 'snowmint.records', 'DELETE');");
        assert_eq!(server.sql(&may_delete).unwrap(), "f\n");
    });
}

#[test]
fn the_schema_is_the_urls_and_never_the_search_paths() {
    on(Kind::Postgres, |kind| {
        let server = Server::start(kind).unwrap();
        // The default search path puts a role's own schema first, which would split the pool.
        let schemas =
            [USER, "\"Odd \"\"one\""].map(|it| format!("CREATE SCHEMA {it} AUTHORIZATION {USER};"));
        server.sql(&schemas.concat()).unwrap();
        assert_works(server.url());
        assert_works(server.url().with("schema", "Odd \"one"));
        let query =
            "SELECT schemaname FROM pg_views WHERE viewname = 'snowmint_records' ORDER BY 1;";
        assert_eq!(server.sql(query).unwrap(), "Odd \"one\npublic\n");
    });
}

#[test]
fn a_unix_socket_and_the_long_scheme_work() {
    on(Kind::Postgres, |kind| {
        let server = Server::start(kind).unwrap();
        let url =
            server.url().scheme("postgresql").hosts([format!(":{}", server.address().port())]);
        assert_works(url.with("host", server.folder().display()));
    });
}

#[test]
fn a_serializable_default_does_not_turn_a_lost_race_into_a_failure() {
    on(Kind::Postgres, |kind| {
        alone(|| {
            let server = Server::start(kind).unwrap();
            let strict =
                format!("ALTER ROLE {USER} SET default_transaction_isolation = serializable;");
            server.sql(&strict).unwrap();
            assert_fifty_start_together(&server.url().to_string());
        });
    });
}

#[test]
fn each_sslmode_checks_what_it_does_in_libpq() {
    if !are_installed(&[Program::OPENSSL]) {
        return;
    }
    on(Kind::Postgres, |kind| {
        let server = Server::start_with(kind, Setup { tls: Tls::On, ..Setup::default() }).unwrap();
        let misnamed = Proxy::on([127, 0, 0, 2].into(), server.address()).unwrap();
        let mode = |mode| server.url().hosts([misnamed.address()]).with("sslmode", mode);
        let other = server.certificates().unwrap().certificate("other-authority");

        assert_works(mode("prefer").without("sslmode").without("sslrootcert"));
        assert_works(mode("require").without("sslrootcert"));
        assert_works(mode("verify-ca"));
        for url in [
            mode("disable").without("sslrootcert"),
            mode("require").with("sslrootcert", &other),
            mode("verify-ca").with("sslrootcert", &other),
            mode("verify-full"),
        ] {
            assert_refused(Snowflake::builder(), url, Code::StoreDenied, &[]);
        }
    });
}

#[test]
fn a_standby_is_passed_over() {
    on(Kind::Postgres, |kind| {
        let (primary, mut standby) = (Server::start(kind).unwrap(), Server::start(kind).unwrap());
        standby.kill().unwrap();
        std::fs::write(standby.folder().join("data/standby.signal"), "").unwrap();
        standby.bring_back().unwrap();
        assert_refused(Snowflake::builder(), standby.url(), Code::StoreUnavailable, &["standby"]);
        assert_works(primary.url().hosts([standby.address(), primary.address()]));
    });
}

#[test]
fn fifty_processes_start_together_through_five_connections() {
    on(Kind::Postgres, |kind| {
        alone(|| {
            let server = Server::start(kind).unwrap();
            server.sql(&format!("ALTER ROLE {USER} CONNECTION LIMIT 5;")).unwrap();
            assert_fifty_start_together(&server.url().to_string());
        });
    });
}

#[test]
fn a_read_only_host_is_passed_over() {
    on(Kind::Postgres, |kind| {
        let (primary, fenced) = (Server::start(kind).unwrap(), Server::start(kind).unwrap());
        fenced.sql(&format!("ALTER ROLE {USER} SET default_transaction_read_only = on;")).unwrap();
        assert_works(primary.url().hosts([fenced.address(), primary.address()]));
    });
}

#[test]
fn a_url_must_name_its_database() {
    let dead = Port::reserve().unwrap();
    let url = Kind::Postgres.url().user(USER).hosts([dead.address()]).path("");
    assert_refused(Snowflake::builder(), url, Code::InvalidArgument, &["database"]);
}

/// PostgreSQL reports such a commit as a success, with a warning.
#[test]
fn a_write_that_gave_up_on_its_synchronous_standby_grants_nothing() {
    const CANCEL: &str =
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep';";
    on(Kind::Postgres, |kind| {
        let mut server = Server::start(kind).unwrap();
        assert_works(server.url());
        server.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent';").unwrap();
        server.kill().unwrap();
        server.bring_back().unwrap();

        let (url, mut cancelled) = (server.url().to_string(), 0);
        let opening = std::thread::spawn(|| Snowflake::open(url));
        until(|| {
            cancelled += server.sql(CANCEL).unwrap().lines().count();
            opening.is_finished()
        });
        assert_fails(opening.join().unwrap(), Code::StoreUnavailable, &[]);
        assert!(cancelled > 0);
    });
}

#[test]
fn the_manuals_invoice_numbers_have_no_gap_after_a_rollback() {
    on(Kind::Postgres, |kind| {
        let server = Server::start(kind).unwrap();
        let sample = manual_sql("counters").unwrap();
        let (tables, invoice) = sample.split_at(sample.find("BEGIN").unwrap());
        server.sql(&[tables, &invoice.replace("COMMIT", "ROLLBACK"), invoice].concat()).unwrap();
        assert_eq!(server.sql("SELECT number FROM invoices;").unwrap(), "1\n");
    });
}
