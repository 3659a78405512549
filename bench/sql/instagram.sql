-- The peer: the function of "Sharding & IDs at Instagram" (Instagram Engineering), step for step.
CREATE SCHEMA instagram;
CREATE SEQUENCE instagram.counter;
CREATE FUNCTION instagram.next_id(OUT id bigint) LANGUAGE plpgsql AS $$
DECLARE
    epoch_ms bigint := 1314220021721;
    sequence bigint;
    unix_ms bigint;
    shard int := 5;
BEGIN
    SELECT nextval('instagram.counter') % 1024 INTO sequence;
    SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO unix_ms;
    id := (unix_ms - epoch_ms) << 23;
    id := id | (shard << 10);
    id := id | sequence;
END
$$;
