-- Without CASCADE, which would take the user's defaults and indexes along.
DO $script$
DECLARE
    dependents text;
BEGIN
    DROP FUNCTION IF EXISTS {{functions}};
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    RAISE 'snowmint: invalid_argument: the functions are still in use (%); drop or change those first',
        pg_catalog.replace(dependents, E'\n', ', ');
END
$script$
