-- snowmint's functions for PostgreSQL 15 or later, in the layout
-- {{layout}}
--
-- This is one statement, so it applies wholly or not at all, and it is safe to repeat.
-- It holds no worker, so IDs are minted only once `snowmint sql install` has leased one.
DO $script$
DECLARE
    callers_path text := pg_catalog.current_setting('search_path');
    found_name text;
    entry record;
BEGIN

PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
PERFORM pg_advisory_xact_lock({{lock_class}}, 0);

IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = {{schema_name}}) THEN
    CREATE SCHEMA {{schema}};
    COMMENT ON SCHEMA {{schema}} IS {{schema_comment}};
END IF;

{{check_owner}}
IF to_regprocedure({{layout_function}}) IS NOT NULL THEN
    IF {{schema}}.snowmint_layout() <> '{{layout}}' THEN
        RAISE 'snowmint: layout_mismatch: this schema has the layout %; use that layout, or another schema',
            {{schema}}.snowmint_layout() USING ERRCODE = 'invalid_parameter_value';
    END IF;
ELSE
    SELECT name INTO found_name FROM unnest(ARRAY[
        {{function_names}}
    ]) AS name WHERE to_regprocedure(name) IS NOT NULL;
    IF FOUND THEN
        RAISE 'snowmint: invalid_argument: the function % is not snowmint''s; rename it, or use another schema',
            found_name USING ERRCODE = 'duplicate_function';
    END IF;

    CREATE SEQUENCE {{schema}}.snowmint_counter MINVALUE 0;
    CREATE UNLOGGED SEQUENCE {{schema}}.snowmint_base MINVALUE 0;
    CREATE SEQUENCE {{schema}}.snowmint_logged_base MINVALUE 0;
    CREATE TABLE {{schema}}.snowmint_lease (
        database_id text PRIMARY KEY,
        state text NOT NULL CHECK (state IN ('pending', 'active', 'sealed')),
        pool text NOT NULL,
        namespace text NOT NULL,
        worker bigint NOT NULL,
        token text NOT NULL,
        next_holder text NOT NULL,
        last_used_ms bigint NOT NULL DEFAULT 0
    );

    -- Default privileges may have opened these to other roles, who could then cause repeats.
    FOR entry IN
        SELECT DISTINCT pg_class.oid::regclass AS relation, coalesce(rolname, 'public') AS who
        FROM pg_class
        CROSS JOIN aclexplode(relacl)
        LEFT JOIN pg_roles ON pg_roles.oid = grantee
        WHERE grantee <> relowner
            AND pg_class.oid IN ({{counter}}::regclass, {{base}}::regclass,
                {{logged_base}}::regclass, {{lease}}::regclass)
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %I', entry.relation, entry.who);
    END LOOP;
END IF;

CREATE OR REPLACE FUNCTION {{schema}}.snowmint_layout() RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $body$
    SELECT '{{layout}}'
$body$;

{{minting}}
{{reading}}
PERFORM set_config('search_path', callers_path, true);

END
$script$;
