//! Options of an application's own URL that can neither change the pool nor weaken security. We
//! have our own deadlines, set up our own session and always need the primary.

pub(super) const IGNORED_OPTIONS: [&str; 7] = [
    // The command-line client, and most drivers
    "charset collation compress connect_timeout default-character-set init_command local_infile \
     read_timeout sql_mode timeout timezone write_timeout",
    // Prisma
    "connection_limit max_connection_lifetime max_idle_connection_lifetime pool_timeout \
     prefer_socket socket_timeout statement_cache_size",
    // Node's mysql2
    "bigNumberStrings dateStrings decimalNumbers enableKeepAlive idleTimeout maxIdle \
     multipleStatements namedPlaceholders queueLimit supportBigNumbers waitForConnections",
    // Django and SQLAlchemy
    "atomic_requests auth_plugin autocommit binary_prefix conn_health_checks conn_max_age \
     isolation_level pool_recycle use_pure use_unicode",
    // Rails, Ecto and Doctrine
    "checkout_timeout encoding pool pool_size prepared_statements reaping_frequency reconnect \
     serverVersion",
    // Go
    "allowNativePasswords clientFoundRows interpolateParams loc maxAllowedPacket multiStatements \
     parseTime rejectReadOnly",
    // JDBC
    "allowLoadLocalInfile allowMultiQueries autoReconnect cachePrepStmts characterEncoding \
     characterSetResults connectionCollation connectionTimeZone createDatabaseIfNotExist \
     failOverReadOnly maxReconnects nullCatalogMeansCurrent permitMysqlScheme prepStmtCacheSize \
     prepStmtCacheSqlLimit rewriteBatchedStatements serverTimezone sessionVariables tcpKeepAlive \
     tinyInt1isBit useAffectedRows useCompression useCursorFetch useJDBCCompliantTimezoneShift \
     useLegacyDatetimeCode useServerPrepStmts zeroDateTimeBehavior",
];
