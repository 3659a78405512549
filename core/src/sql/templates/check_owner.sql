-- Another role's function would run with our privileges, unless that role has them anyway.
DO $owner$
DECLARE
    other name;
BEGIN
    SELECT pg_get_userbyid(proowner) INTO other
    FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
    WHERE nspname = {{schema_name}} AND starts_with(proname, 'snowmint_')
        AND NOT pg_has_role(proowner, current_user, 'MEMBER');
    IF FOUND THEN
        RAISE 'snowmint: store_denied: the functions in this schema belong to the role %; connect as that role', other
            USING ERRCODE = 'insufficient_privilege';
    END IF;
END
$owner$;
