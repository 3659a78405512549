//! Where a pool lives in PostgreSQL: beside migration tools, the last release and other roles.

use std::process::Command;
use std::time::Duration;

use snowmint::store::{Pool, Relocated};
use snowmint::{Blocks, Code, Snowflake};
use snowmint_store_tests::{
    Kind, Load, PgBouncer, Program, Server, USER, Url, alembic_upgrade, are_installed,
    drizzle_push, last_release, manual_samples,
};

use crate::support::*;

const RELOCATED: &str = "public.snowmint_records v\nsnowmint.records r\n";
const IN_PUBLIC: &str = "public.snowmint_records r\n";
const PAUSE: Duration = Duration::from_millis(20);

fn on_postgres(test: impl FnOnce(&Server, &Url)) {
    on(Kind::Postgres, |kind| {
        let server = Server::start(kind).unwrap();
        test(&server, &server.url());
    });
}

/// Each table and view of a pool, with its kind.
fn relations(server: &Server) -> String {
    let query = "SELECT format('%s.%s %s', nspname, relname, relkind) FROM pg_class
        JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE relname LIKE '%records%' AND relkind IN ('r', 'v') ORDER BY 1;";
    server.sql(query).unwrap()
}

/// What `snowmint new` of the last release prints.
#[track_caller]
fn old(url: &Url, arguments: &str) -> Vec<u64> {
    let mut command = Command::new(last_release().unwrap());
    command.env_clear().env("SNOWMINT_LEASER", url.to_string());
    let ran = command.arg("new").args(arguments.split(' ')).output().unwrap();
    assert!(ran.status.success() && ran.stderr.is_empty(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[track_caller]
fn old_ticket(url: &Url) -> u64 {
    old(url, "--type sequential --name t")[0]
}

#[track_caller]
fn ticket(url: &Url) -> u64 {
    Blocks::builder().block_size(1).open(&url.to_string(), "t").unwrap().next_id().unwrap()
}

fn relocate(url: &Url) -> snowmint::Result<Relocated> {
    Pool::open(&url.to_string(), "default")?.relocate()
}

/// How many warnings and errors about `server` hold `text`.
fn logged(server: &Server, text: &str) -> usize {
    let store = format!("{}/", server.address());
    LOG.count(&["WARN ", &store, text]) + LOG.count(&["ERROR ", &store, text])
}

#[test]
fn both_releases_share_one_pool_whichever_starts_first() {
    on_postgres(|server, url| {
        assert_eq!(
            [ticket(url), old_ticket(url), ticket(&url.clone().with("schema", "public"))],
            [1, 2, 3]
        );
        assert_eq!(relations(server), RELOCATED);
        let _held = open(Snowflake::builder().workers("0").permanent(true), url);
        assert_eq!(decode(old(url, "--workers 0-1")[0]).worker, 1);
        assert_eq!(logged(server, ""), 0);

        server.sql("DROP SCHEMA snowmint CASCADE;").unwrap();
        assert_eq!([old_ticket(url), ticket(url), old_ticket(url)], [1, 2, 3]);
        assert_eq!(relations(server), IN_PUBLIC);
        assert_eq!(logged(server, "pool relocate"), 1);
    });
}

#[test]
fn both_releases_share_one_pool_when_they_start_together() {
    on_postgres(|server, url| {
        for round in 0..6 {
            let schema = format!("round{round}");
            server.sql(&format!("CREATE SCHEMA {schema} AUTHORIZATION {USER};")).unwrap();
            let url = &url.clone().with("schema", schema);
            // A process is slower to start than a thread, by a time that the rounds sweep.
            let late_ticket = |url| {
                std::thread::sleep(Duration::from_millis(3 * round));
                ticket(url)
            };
            let mut tickets = std::thread::scope(|scope| {
                let olds = [(); 2].map(|()| scope.spawn(|| old_ticket(url)));
                let news = [(); 2].map(|()| scope.spawn(|| late_ticket(url)));
                Vec::from_iter(olds.into_iter().chain(news).map(|it| it.join().unwrap()))
            });
            tickets.sort_unstable();
            assert_eq!(tickets, [1, 2, 3, 4]);
        }
    });
}

#[test]
fn alembic_does_not_mention_a_live_pool() {
    on_postgres(|server, url| {
        let mut holder = Holder::open(Snowflake::builder(), url);
        assert_eq!(ticket(url), 1);
        let migration = alembic_upgrade(url, "").unwrap();
        assert!(migration.contains("'orders'") && !migration.contains("records"), "{migration}");
        assert_eq!(relations(server), RELOCATED);
        holder.renew();
        assert_eq!([ticket(url), old_ticket(url)], [2, 3]);
    });
}

#[test]
fn drizzle_kit_drops_only_the_view_and_not_that_with_the_manuals_filter() {
    on_postgres(|server, url| {
        let mut holder = Holder::open(Snowflake::builder(), url);
        assert_eq!(ticket(url), 1);
        let page = include_str!("../../../docs/postgresql.md");
        let filter = page.split('`').find(|code| code.starts_with("tablesFilter")).unwrap();
        let statements = drizzle_push(url, filter).unwrap();
        assert!(statements.contains("orders") && !statements.contains("records"), "{statements}");

        drizzle_push(url, "").unwrap();
        assert_eq!(relations(server), "snowmint.records r\n");
        holder.renew();
        assert_eq!(holder.ids.stats().renewal_failures, 0);
        assert_eq!(relations(server), RELOCATED);
        assert!(LOG.line_with(&["WARN", "had been dropped, and is now restored"]).is_some());
        assert_eq!([old_ticket(url), ticket(url)], [2, 3]);
    });
}

/// Prisma prints `?schema=`, and its reset drops that whole schema.
#[test]
fn a_pool_outlives_the_schema_that_selects_it() {
    on_postgres(|server, url| {
        let url = &url.clone().with("schema", "myapp");
        assert_refused(Snowflake::builder(), url, Code::StoreUnavailable, &["myapp"]);
        let create = format!("CREATE SCHEMA myapp AUTHORIZATION {USER};");
        server.sql(&create).unwrap();
        assert_eq!([ticket(url), old_ticket(url)], [1, 2]);
        server.sql("DROP SCHEMA myapp CASCADE;").unwrap();
        assert_eq!(ticket(url), 3);
        assert_eq!(logged(server, "lacks the view"), 1);
        server.sql(&create).unwrap();
        assert_eq!([ticket(url), old_ticket(url)], [4, 5]);
    });
}

#[test]
fn a_second_pool_of_the_last_release_is_refused_until_it_is_merged() {
    on_postgres(|server, url| {
        let mut holder = Holder::open(Snowflake::builder().workers("0"), url);
        assert_eq!([ticket(url), ticket(url)], [1, 2]);
        server.sql("DROP VIEW public.snowmint_records;").unwrap();
        assert_eq!(old(url, "--type sequential --name t -n 5"), [1, 2, 3, 4, 5]);
        old(url, "--type sequential --name t --namespace Other -n 7");
        let week_ms = now_ms() + 7 * 24 * 3600 * 1000;
        let fields =
            format!("span_start_ms=1\nreserved_until_ms={week_ms}\nwritten_at_ms=1\nlabel=");
        let record = sealed(&format!("snowmint=lease\nformat=1\nworker=1\nholder=h\n{fields}\n"));
        old(url, "--workers 1");
        server.put("default", &[("worker-1", &record)]).unwrap();

        assert_refused(
            Snowflake::builder(),
            url,
            Code::StoreUnsafe,
            &["two pools", "pool relocate"],
        );
        assert_fails(Blocks::open(&url.to_string(), "t"), Code::StoreUnsafe, &[]);
        holder.advance(RENEWAL_DUE_MS);
        holder.mint_until(|stats| stats.renewal_failures > 0);
        assert_eq!(holder.ids.stats().renewals, 0);

        assert_eq!(relocate(url).unwrap(), Relocated::Merged);
        assert_eq!(relations(server), RELOCATED);
        assert_eq!([ticket(url), old_ticket(url)], [6, 7]);
        assert_eq!(old(url, "--type sequential --name t --namespace Other"), [8]);
        assert_eq!(reserved_until_ms(&entry(url, 1)), week_ms);
        holder.renew();
    });
}

#[test]
fn two_pools_of_different_layouts_are_not_merged() {
    on_postgres(|server, url| {
        assert_works(url);
        server.sql("DROP VIEW public.snowmint_records;").unwrap();
        old(url, "--layout twitter");
        old_ticket(url);
        assert_fails(relocate(url), Code::LayoutMismatch, &["nothing was changed"]);
        assert_eq!(server.sql("SELECT count(*) FROM snowmint.records;").unwrap(), "2\n");
        server.sql("DELETE FROM public.snowmint_records WHERE namespace = 'default';").unwrap();
        assert_eq!(relocate(url).unwrap(), Relocated::Merged);
    });
}

#[test]
fn row_level_security_still_binds_a_role_after_a_relocation() {
    on_postgres(|server, url| {
        old_ticket(url);
        let policy = "CREATE ROLE jobs LOGIN; GRANT ALL ON public.snowmint_records TO jobs;
            ALTER TABLE public.snowmint_records ENABLE ROW LEVEL SECURITY;";
        server.sql(policy).unwrap();
        assert_eq!(relocate(url).unwrap(), Relocated::Moved);
        let seen = server.sql("SET ROLE jobs; SELECT count(*) FROM public.snowmint_records;");
        assert_eq!((seen.unwrap().as_str(), old_ticket(url)), ("0\n", 2));
    });
}

#[test]
fn a_pool_is_relocated_through_pgbouncer_while_both_releases_use_it() {
    if !are_installed(&[Program::PGBOUNCER]) {
        return;
    }
    on_postgres(|server, url| {
        let strict = format!("ALTER ROLE {USER} SET default_transaction_isolation = serializable;");
        server.sql(&strict).unwrap();
        let bouncer = PgBouncer::in_front_of(server).unwrap();
        assert_eq!(relocate(url).unwrap(), Relocated::NoPool);
        old_ticket(url);
        let mut holder = Holder::open(Snowflake::builder(), url);
        let loads = [
            (url.clone(), old_ticket as fn(&Url) -> u64),
            (url.clone(), ticket),
            (bouncer.url(), ticket),
        ]
        .map(|(url, take)| Load::start(PAUSE, move || vec![take(&url)]));
        loads.iter().for_each(|load| load.take_more(3));

        assert_eq!(relocate(&bouncer.url()).unwrap(), Relocated::Moved);

        assert_eq!(relations(server), RELOCATED);
        loads.iter().for_each(|load| load.take_more(3));
        Load::assert_no_repeat(loads);
        holder.renew();
        assert_eq!(holder.ids.stats().renewal_failures, 0);
        assert_eq!(relocate(url).unwrap(), Relocated::InPlace);
    });
}

#[test]
fn pools_of_three_schemas_stay_apart_and_an_open_warns_of_the_others() {
    on_postgres(|server, url| {
        let urls = ["snowmint", "public", "Odd \"o'ne$$"].map(|it| url.clone().with("schema", it));
        for schema in ["snowmint", "\"Odd \"\"o'ne$$\""] {
            server.sql(&format!("CREATE SCHEMA {schema} AUTHORIZATION {USER};")).unwrap();
        }
        server.sql("CREATE TABLE public.records ();").unwrap();
        for (index, url) in (1..).zip(&urls) {
            old(url, &format!("--type sequential --name t -n {}", 10 * index));
        }
        let moved = urls.each_ref().map(|url| relocate(url).unwrap());
        assert_eq!(moved, [Relocated::InPlace, Relocated::Moved, Relocated::Moved]);
        let _alone = open(Snowflake::builder().namespace("alone"), url);
        assert_eq!(logged(server, "another pool"), 0);
        assert_eq!(urls.each_ref().map(ticket), [11, 21, 31]);
        assert_eq!(urls.each_ref().map(old_ticket), [12, 22, 32]);
        assert_eq!(logged(server, "another pool"), 3);
    });
}

#[test]
fn other_roles_keep_their_access_and_supabases_get_none() {
    on_postgres(|server, url| {
        let roles = format!(
            "CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE jobs LOGIN;
             CREATE ROLE late LOGIN; ALTER DEFAULT PRIVILEGES FOR ROLE {USER} IN SCHEMA public
             GRANT ALL ON TABLES TO anon, authenticated;"
        );
        server.sql(&roles).unwrap();
        let assert_hidden = || {
            let query = "SELECT count(*) FROM information_schema.table_privileges
                WHERE grantee IN ('anon', 'authenticated');";
            assert_eq!(server.sql(query).unwrap(), "0\n");
        };
        let [admin, jobs, late] = ["postgres", "jobs", "late"].map(|role| url.clone().user(role));
        let grant = "GRANT SELECT, INSERT, UPDATE ON public.snowmint_records TO";
        old_ticket(url);
        server.sql(&format!("{grant} jobs;")).unwrap();
        assert_fails(relocate(&jobs), Code::StoreDenied, &["nothing was changed"]);
        assert_eq!(relocate(&admin).unwrap(), Relocated::Moved);
        assert_hidden();

        // This role knows only the view, and may not use the schema behind it.
        server.sql(&format!("{grant} late;")).unwrap();
        assert_eq!([ticket(&jobs), old_ticket(&jobs), ticket(&late), ticket(url)], [2, 3, 4, 5]);
        server.sql(&format!("SET ROLE {USER}; DROP VIEW public.snowmint_records;")).unwrap();
        server.sql("GRANT CREATE ON SCHEMA public TO late;").unwrap();
        assert_refused(Snowflake::builder(), &late, Code::StoreDenied, &["GRANT"]);
        assert_eq!([ticket(&jobs), ticket(url), old_ticket(&jobs)], [6, 7, 8]);
        assert_hidden();

        // In a new pool, default privileges reach the table through its view.
        let defaults = format!(
            "DROP SCHEMA snowmint CASCADE; ALTER DEFAULT PRIVILEGES FOR ROLE {USER} IN SCHEMA public
             GRANT ALL ON TABLES TO jobs;"
        );
        server.sql(&defaults).unwrap();
        assert_eq!(ticket(url), 1);
        assert_hidden();
        server.sql("DROP VIEW public.snowmint_records;").unwrap();
        assert_eq!(ticket(&jobs), 2);
    });
}

#[test]
fn a_role_with_few_privileges_gets_the_best_pool_that_they_allow() {
    on_postgres(|server, url| {
        server.sql(&format!("REVOKE CREATE ON DATABASE postgres FROM {USER};")).unwrap();
        Holder::open(Snowflake::builder(), url).renew();
        assert_eq!(relations(server), IN_PUBLIC);
        assert_eq!(logged(server, "pool relocate"), 1);

        let revoke = format!("REVOKE CREATE ON SCHEMA public FROM {USER}, PUBLIC;");
        server.sql(&format!("DROP TABLE public.snowmint_records; {revoke}")).unwrap();
        assert_refused(Snowflake::builder(), url, Code::StoreDenied, &["docs/postgresql.md"]);
        server.sql(&format!("CREATE SCHEMA snowmint AUTHORIZATION {USER};")).unwrap();
        assert_eq!(ticket(url), 1);
        assert_eq!(relations(server), "snowmint.records r\n");

        server.sql("DROP SCHEMA snowmint CASCADE;").unwrap();
        server.sql(&manual_samples("postgresql", "sql").unwrap().concat()).unwrap();
        assert_eq!([ticket(url), old_ticket(url)], [1, 2]);
        assert_eq!(relocate(url).unwrap(), Relocated::InPlace);
    });
}

#[test]
fn a_server_that_can_lose_or_fork_a_write_is_warned_of_once() {
    on_postgres(|server, url| {
        assert_works(url);
        assert_eq!(logged(server, ""), 0);
        let hazards = "ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf();
            ALTER TABLE snowmint.records SET UNLOGGED;
            CREATE SUBSCRIPTION green CONNECTION '' PUBLICATION everything WITH (connect = false);";
        server.sql(hazards).unwrap();
        until(|| server.sql("SHOW fsync;").unwrap() == "off\n");
        let mut holder = Holder::open(Snowflake::builder(), url);
        holder.renew();
        holder.ids.close();
        let warnings = ["fsync=off", "unlogged", "logical subscriber"].map(|it| logged(server, it));
        assert_eq!(warnings, [1, 1, 1]);
    });
}
