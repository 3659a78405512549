-- Indexes move with their table, and every pool's key has the same name to begin with.
DO $$
DECLARE
    source regclass := current_setting('snowmint.source');
    entry record;
BEGIN
    FOR entry IN SELECT indexrelid FROM pg_catalog.pg_index WHERE indrelid = source LOOP
        EXECUTE format(
            'ALTER INDEX %s RENAME TO %I', entry.indexrelid::regclass, 'snowmint_' || entry.indexrelid
        );
    END LOOP;
END
$$
