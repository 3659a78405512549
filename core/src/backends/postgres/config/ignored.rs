//! Options of an application's own URL that can neither change the pool nor weaken security. We
//! have our own deadlines, keep no connection, name every table in full and always need the primary.

pub(super) const IGNORED_OPTIONS: [&str; 8] = [
    // libpq
    "client_encoding connect_timeout fallback_application_name gssdelegation gsslib keepalives \
     keepalives_count keepalives_idle keepalives_interval krbsrvname load_balance_hosts \
     sslcompression sslnegotiation sslsni target_session_attrs tcp_user_timeout",
    // Settings of the server, which several drivers pass on
    "idle_in_transaction_session_timeout lock_timeout search_path statement_timeout timezone",
    // Prisma, and Supabase's URLs on Vercel
    "connection_limit max_connection_lifetime max_idle_connection_lifetime pgbouncer pool_timeout \
     socket_timeout statement_cache_size supa workaround",
    // node-postgres and Postgres.js
    "idle_timeout max max_lifetime prepare query_timeout uselibpqcompat",
    // Django and SQLAlchemy
    "async_fallback atomic_requests command_timeout conn_health_checks conn_max_age \
     disable_server_side_cursors prepare_threshold prepared_statement_cache_size",
    // Rails, Ecto and Doctrine
    "advisory_locks charset checkout_timeout encoding pool pool_size prepared_statements \
     reaping_frequency schema_search_path serverVersion timeout",
    // pgx, pq and sqlx
    "binary_parameters default_query_exec_mode pool_health_check_period pool_max_conn_idle_time \
     pool_max_conn_lifetime pool_max_conns pool_min_conns statement_cache_capacity",
    // JDBC
    "assumeMinServerVersion autosave binaryTransfer cancelSignalTimeout characterEncoding \
     currentSchema defaultRowFetchSize hostRecheckSeconds loggerLevel loginTimeout preferQueryMode \
     preparedStatementCacheQueries reWriteBatchedInserts stringtype targetServerType tcpKeepAlive \
     useUnicode",
];
