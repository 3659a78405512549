-- Why no ID repeats.
--
-- An ID's tick and sequence, read as one number, are its stamp. A stamp is `counter + base`. Only
-- nextval moves the counter, and the base only rises, to keep up with the clock. A call uses a base
-- only if it was the same before and after its nextval, so each stamp is above all earlier ones,
-- whatever the clock reads. A full tick carries into the next. Sequences ignore rollbacks.
--
-- The installer starts the stamps inside the lease's span, which lasts to the layout's end, and
-- puts the worker in the base's top bits. It changes the worker only under a lock that waits for
-- every transaction that has minted. So each ID has a tick from its own worker's span.
--
-- The counter and `logged_base` reach the write-ahead log before any row that holds the ID. So if
-- the row survives a crash, they do. An ID in no such row is safe once the clock has passed it.

-- Differs in a restored dump, in a template's copy, and after pg_upgrade.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_database_id() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $body$
    SELECT concat_ws('/', system_identifier, pg_database.oid, {{counter}}::regclass::oid)
    FROM pg_control_system(), pg_database WHERE datname = current_database()
$body$;

-- The worker that this very database has leased. IMMUTABLE makes the planner run it once for each
-- session, which is enough: a session never moves to a copy, and the installer replaces this
-- function, and so drops those plans, whenever it changes the worker.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_worker() RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    leased bigint;
BEGIN
    SELECT worker INTO leased FROM {{schema}}.snowmint_lease
    WHERE database_id = {{schema}}.snowmint_database_id() AND state = 'active'
        AND worker = pg_sequence_last_value({{logged_base}}) >> {{stamp_bits}};
    IF NOT FOUND THEN
        RAISE 'snowmint: lease_expired: this schema has no worker of its own, as in a copy of a database; run `snowmint sql install` on it'
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;
    RETURN leased;
END
$body$;

-- Raises the base, so that every later stamp is in the clock's tick or after it, and gives it.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_catch_up(clock_tick bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    base bigint;
    stamp bigint;
    goal_tick bigint := clock_tick;
BEGIN
    PERFORM pg_advisory_xact_lock({{lock_class}}, {{counter}}::regclass::oid::integer);
    base := pg_sequence_last_value({{logged_base}});
    IF base IS NULL THEN
        RAISE 'snowmint: lease_expired: this schema has no worker; run `snowmint sql install` on it'
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;
    stamp := pg_sequence_last_value({{counter}}) + 1 + (base & {{last_stamp}});
    IF clock_tick > {{last_tick}} OR stamp > {{last_stamp}} THEN
        RAISE 'snowmint: time_exhausted: the layout''s time has ended; set the clock, or move to a layout with more time bits'
            USING ERRCODE = 'sequence_generator_limit_exceeded';
    END IF;
    -- A crash or a failover empties the unlogged base, and may have lost the last stamps. So leave
    -- the clock's tick. If the clock is behind, it says nothing of them: skip over a minute, by a
    -- random amount, since another crash could lose this skip too.
    IF pg_sequence_last_value({{base}}) IS NULL THEN
        goal_tick := CASE WHEN stamp >> {{sequence_bits}} > clock_tick
            THEN (stamp >> {{sequence_bits}}) + ceil({{ticks_a_minute}} * (1 + random()))::bigint
            ELSE clock_tick + 1 END;
    END IF;
    base := base + greatest((least(greatest(goal_tick, 0), {{last_tick}}) << {{sequence_bits}}) - stamp, 0);
    base := setval({{logged_base}}, base);
    base := setval({{base}}, base);
    -- Undoing this block frees the lock now, and not at the commit. It does not undo setval.
    RAISE SQLSTATE 'SM000';
EXCEPTION WHEN SQLSTATE 'SM000' THEN
    RETURN base;
END
$body$;

-- PostgreSQL binds the names in these two bodies as it creates them, and inlines them.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_clock_tick() RETURNS bigint LANGUAGE sql
RETURN floor((date_part('epoch', clock_timestamp()) * 1000 - {{epoch_ms}}) / {{tick_ms}})::bigint;

-- The ID for a base that was read before `counter` was taken, or NULL if it must not be used.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_try(base bigint, counter bigint, least_tick bigint)
RETURNS bigint LANGUAGE sql
RETURN CASE WHEN base = pg_sequence_last_value({{base}})
    AND base >> {{stamp_bits}} = {{schema}}.snowmint_worker()
    AND (counter + (base & {{last_stamp}})) >> {{sequence_bits}} BETWEEN least_tick AND {{last_tick}}
THEN (((counter + (base & {{last_stamp}})) >> {{sequence_bits}}) << {{time_shift}})
    | ((base >> {{stamp_bits}}) << {{worker_shift}})
    | (((counter + base) & {{max_sequence}}) << {{sequence_shift}})
END;

-- The slow path, which a tick's first call takes. It reads the clock once, so that it ends.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_mint() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    clock_tick bigint := {{schema}}.snowmint_clock_tick();
    -- The installer locks this sequence first, so we do too.
    base bigint := pg_sequence_last_value({{base}});
    counter bigint;
    id bigint;
BEGIN
    WHILE id IS NULL LOOP
        base := {{schema}}.snowmint_catch_up(clock_tick);
        IF base >> {{stamp_bits}} <> {{schema}}.snowmint_worker() THEN
            RAISE 'snowmint: lease_expired: snowmint''s sequences were overwritten, as by a restore; run `snowmint sql install` on this database'
                USING ERRCODE = 'object_not_in_prerequisite_state';
        END IF;
        counter := nextval({{counter}});
        id := {{schema}}.snowmint_try(base, counter, clock_tick);
    END LOOP;
    RETURN id;
END
$body$;

-- The fast path. A SET clause would double its time, so it has only its caller's privileges, and
-- gives the schema of every name.
{{if shard}}
CREATE OR REPLACE FUNCTION {{schema}}.next_id_in_shard(shard {{shard_type}}) RETURNS bigint
{{else}}
CREATE OR REPLACE FUNCTION {{schema}}.next_id() RETURNS bigint
{{end}}
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $body$
DECLARE
    base bigint := pg_catalog.pg_sequence_last_value({{base}});
    counter bigint := pg_catalog.nextval({{counter}});
BEGIN
{{if shard}}
    IF shard IS NULL OR shard OPERATOR(pg_catalog.<) 0 OR shard OPERATOR(pg_catalog.>) {{max_shard}} THEN
        RAISE 'snowmint: invalid_argument: shard % does not fit this layout; use 0 to {{max_shard}}', shard
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN shard OPERATOR(pg_catalog.|) coalesce(
{{else}}
    RETURN coalesce(
{{end}}
        {{schema}}.snowmint_try(base, counter, {{schema}}.snowmint_clock_tick()),
        {{schema}}.snowmint_mint());
END
$body$;

-- All that the fast path needs. None of it can lower a stamp.
GRANT USAGE ON SEQUENCE {{schema}}.snowmint_counter TO PUBLIC;
GRANT SELECT ON SEQUENCE {{schema}}.snowmint_base TO PUBLIC;
GRANT EXECUTE ON FUNCTION {{schema}}.snowmint_worker, {{schema}}.snowmint_clock_tick,
    {{schema}}.snowmint_try, {{schema}}.snowmint_mint TO PUBLIC;

{{if shard}}
CREATE OR REPLACE FUNCTION {{schema}}.next_id() RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
BEGIN
    RAISE 'snowmint: invalid_argument: each ID of this layout is in a shard; call next_id_in_shard with one from 0 to {{max_shard}}'
        USING ERRCODE = 'invalid_parameter_value';
END
$body$;

{{end}}
-- A UUIDv4 under a new first half: the millisecond, the version, and 12 bits of its fraction.
CREATE OR REPLACE FUNCTION {{schema}}.uuid7() RETURNS uuid
LANGUAGE plpgsql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    unix_us bigint := date_part('epoch', clock_timestamp()) * 1000000;
    first_half bigint := ((unix_us / 1000) << 16) | (7 << 12) | (unix_us % 1000 * 4096 / 1000);
BEGIN
    RETURN encode(overlay(uuid_send(gen_random_uuid()) PLACING int8send(first_half) FROM 1), 'hex')::uuid;
END
$body$;
