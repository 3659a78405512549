-- Gives whoever may use the source the same use of the target, and of the schema `snowmint`.
-- Supabase serves the application's schema over HTTP as `anon` and `authenticated`, so those two
-- get nothing, and lose what default privileges gave them.
DO $$
DECLARE
    source regclass := current_setting('snowmint.source');
    target regclass := current_setting('snowmint.target');
    entry record;
BEGIN
    FOR entry IN
        SELECT DISTINCT privilege_type AS privilege, coalesce(rolname, 'public') AS who
        FROM pg_catalog.pg_class
        CROSS JOIN aclexplode(coalesce(relacl, acldefault('r', relowner)))
        LEFT JOIN pg_catalog.pg_roles ON pg_roles.oid = grantee
        WHERE pg_class.oid = source AND privilege_type IN ('SELECT', 'INSERT', 'UPDATE')
    LOOP
        CONTINUE WHEN entry.who IN ('anon', 'authenticated');
        EXECUTE format('GRANT %s ON %s TO %I', entry.privilege, target, entry.who);
        IF NOT has_schema_privilege(entry.who, 'snowmint', 'USAGE') THEN
            EXECUTE format('GRANT USAGE ON SCHEMA snowmint TO %I', entry.who);
        END IF;
    END LOOP;
    FOR entry IN SELECT rolname FROM pg_catalog.pg_roles WHERE rolname IN ('anon', 'authenticated')
    LOOP
        EXECUTE format('REVOKE ALL ON %s, %s FROM %I', source, target, entry.rolname);
    END LOOP;
END
$$
