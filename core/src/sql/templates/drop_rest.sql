DO $script$
DECLARE
    schema_id oid := (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = {{schema_name}});
BEGIN
    DROP SEQUENCE {{schema}}.snowmint_base, {{schema}}.snowmint_counter, {{schema}}.snowmint_logged_base;
    DROP TABLE {{schema}}.snowmint_lease;
    -- Only a schema that the script made, and only if it holds nothing else, such as a pool.
    IF pg_catalog.obj_description(schema_id, 'pg_namespace') = {{schema_comment}} THEN
        BEGIN
            DROP SCHEMA {{schema}};
        EXCEPTION WHEN dependent_objects_still_exist THEN
            NULL;
        END;
    END IF;
END
$script$
