-- Sets the sequences for the worker and the first tick in two settings, since DO takes no parameters.
DO $script$
DECLARE
    worker bigint := pg_catalog.current_setting('snowmint.worker');
    stamp bigint := pg_catalog.current_setting('snowmint.first_tick')::bigint << {{sequence_bits}};
    base bigint;
BEGIN
    -- This waits for every transaction that has minted. After a RESTART, even setval is undone by
    -- a rollback.
    ALTER SEQUENCE {{schema}}.snowmint_base RESTART;
    base := pg_catalog.pg_sequence_last_value({{logged_base}});
    -- After a forced release, the pool does not know how far this worker's stamps had come.
    IF base >> {{stamp_bits}} = worker THEN
        stamp := greatest(stamp, {{last_stamp_used}});
    END IF;
    ALTER SEQUENCE {{schema}}.snowmint_counter RESTART;
    ALTER SEQUENCE {{schema}}.snowmint_logged_base RESTART;
    base := (worker << {{stamp_bits}}) | stamp;
    PERFORM pg_catalog.setval({{counter}}, 0),
        pg_catalog.setval({{logged_base}}, base),
        pg_catalog.setval({{base}}, base);
END
$script$
