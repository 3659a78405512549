//! The feature `sqlx` and the manual's sample for it, on PostgreSQL.

use snowmint::Code;
use snowmint_store_tests::{Kind, Server, are_installed};

include!(concat!(env!("OUT_DIR"), "/sqlx.rs"));

async fn on_postgres(test: impl AsyncFnOnce(&PgPool, &str)) {
    if are_installed(Kind::Postgres.programs()) {
        let server = Server::start(Kind::Postgres).unwrap();
        let url = server.url().to_string();
        let pool = PgPool::connect(&url).await.unwrap();
        sqlx::query("CREATE TABLE orders (id bigint PRIMARY KEY)").execute(&pool).await.unwrap();
        test(&pool, &url).await;
        pool.close().await;
    }
}

#[tokio::test]
async fn an_id_is_stored_as_its_number_and_read_back() {
    on_postgres(async |pool, url| {
        let ids = Snowflake::open(url).unwrap();
        let (first, second) = (place(pool, &ids).await.unwrap(), place(pool, &ids).await.unwrap());
        let greatest = SnowflakeId::try_from(i64::MAX).unwrap();
        assert_eq!(placed_before(pool, greatest).await.unwrap(), [second, first]);
        assert_eq!(placed_before(pool, second).await.unwrap(), [first]);

        let query = sqlx::query_as("SELECT max(id)::text, pg_typeof($1)::text, $1 FROM orders");
        let row: (String, String, Option<SnowflakeId>) =
            query.bind(None::<SnowflakeId>).fetch_one(pool).await.unwrap();
        assert_eq!(row, (second.to_string(), "bigint".into(), None));
    })
    .await;
}

#[tokio::test]
async fn no_id_changes_its_sign_or_comes_from_a_float() {
    on_postgres(async |pool, _| {
        let too_wide = placed_before(pool, (1 << 63).into()).await.unwrap_err();
        assert!(too_wide.to_string().contains("sign bit"), "{too_wide}");

        let read = async |query| sqlx::query_scalar::<_, SnowflakeId>(query).fetch_one(pool).await;
        let Err(sqlx::Error::ColumnDecode { source, .. }) = read("SELECT -1::bigint").await else {
            panic!("a negative number was read as an ID");
        };
        assert_eq!(source.downcast::<snowmint::Error>().unwrap().code(), Code::InvalidId);
        let float = read("SELECT 1.75928847299117e17::float8").await.unwrap_err();
        assert!(float.to_string().contains("mismatched types"), "{float}");
    })
    .await;
}
