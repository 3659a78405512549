-- Makes the target, a view, behave as the source did when it was a table of that name.
DO $$
DECLARE
    source regclass := current_setting('snowmint.source');
    target regclass := current_setting('snowmint.target');
    original record;
BEGIN
    SELECT relowner::regrole AS owner, relrowsecurity INTO original
    FROM pg_catalog.pg_class WHERE oid = source;
    -- A view would otherwise pass over the table's row-level security.
    IF original.relrowsecurity THEN
        EXECUTE format('ALTER VIEW %s SET (security_invoker = true)', target);
    END IF;
    -- A migration that resets the application's schema must still be able to drop it.
    BEGIN
        EXECUTE format('ALTER VIEW %s OWNER TO %s', target, original.owner);
    EXCEPTION WHEN insufficient_privilege THEN
        NULL;
    END;
END
$$
