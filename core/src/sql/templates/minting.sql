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
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    leased bigint;
BEGIN
    SELECT worker INTO leased FROM {{schema}}.snowmint_lease
    WHERE database_id = {{schema}}.snowmint_database_id() AND state = 'active'
        AND worker = pg_sequence_last_value({{logged_base}}) >> {{stamp_bits}};
    IF NOT FOUND THEN
        RAISE 'snowmint: lease_expired: this database is a copy, or was restored or upgraded, so its worker is not its own; run `snowmint sql install` on it'
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;
    RETURN leased;
END
$body$;

-- Raises the base, so that every later stamp is in the clock's tick or after it.
CREATE OR REPLACE FUNCTION {{schema}}.snowmint_catch_up(clock_tick bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    base bigint;
    stamp bigint;
    goal_tick bigint := clock_tick;
BEGIN
    IF clock_tick > {{last_tick}} THEN
        RAISE 'snowmint: time_exhausted: the clock is past the layout''s end; set the clock, or move to a layout with more time bits'
            USING ERRCODE = 'sequence_generator_limit_exceeded';
    END IF;
    PERFORM pg_advisory_xact_lock({{lock_class}}, {{counter}}::regclass::oid::integer);
    base := pg_sequence_last_value({{logged_base}});
    IF base IS NULL THEN
        RAISE 'snowmint: lease_expired: this schema has no worker; run `snowmint sql install` on it'
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;
    stamp := pg_sequence_last_value({{counter}}) + 1 + (base & {{last_stamp}});
    -- A crash or a failover empties the unlogged base, and may have lost the last stamps. Leave the
    -- clock's tick. If the clock is behind, it says nothing of them, so skip a minute instead.
    IF pg_sequence_last_value({{base}}) IS NULL THEN
        goal_tick := CASE WHEN stamp >> {{sequence_bits}} > clock_tick
            THEN (stamp >> {{sequence_bits}}) + {{ticks_a_minute}} ELSE clock_tick + 1 END;
    END IF;
    base := base + greatest((least(goal_tick, {{last_tick}}) << {{sequence_bits}}) - stamp, 0);
    base := setval({{logged_base}}, base);
    base := setval({{base}}, base);
    -- Undoing this block frees the lock now, and not at the commit. It does not undo setval.
    RAISE SQLSTATE 'SM000';
EXCEPTION WHEN SQLSTATE 'SM000' THEN
    RETURN;
END
$body$;

{{if shard}}
CREATE OR REPLACE FUNCTION {{schema}}.next_id_in_shard(shard {{shard_type}}) RETURNS bigint
{{else}}
CREATE OR REPLACE FUNCTION {{schema}}.next_id() RETURNS bigint
{{end}}
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    clock_tick bigint := floor((date_part('epoch', clock_timestamp()) * 1000 - {{epoch_ms}}) / {{tick_ms}});
    base bigint;
    stamp bigint;
BEGIN
{{if shard}}
    IF shard IS NULL OR shard NOT BETWEEN 0 AND {{max_shard}} THEN
        RAISE 'snowmint: invalid_argument: shard % does not fit this layout; use 0 to {{max_shard}}', shard
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
{{end}}
    LOOP
        base := pg_sequence_last_value({{base}});
        stamp := nextval({{counter}}) + (base & {{last_stamp}});
        EXIT WHEN stamp >> {{sequence_bits}} >= clock_tick AND base = pg_sequence_last_value({{base}});
        PERFORM {{schema}}.snowmint_catch_up(clock_tick);
    END LOOP;
    IF stamp <= {{last_stamp}} AND base >> {{stamp_bits}} = {{schema}}.snowmint_worker() THEN
        RETURN ((stamp >> {{sequence_bits}}) << {{time_shift}})
            | ((base >> {{stamp_bits}}) << {{worker_shift}})
{{if shard}}
            | ((stamp & {{max_sequence}}) << {{sequence_shift}})
            | shard;
{{else}}
            | ((stamp & {{max_sequence}}) << {{sequence_shift}});
{{end}}
    ELSIF stamp > {{last_stamp}} THEN
        RAISE 'snowmint: time_exhausted: the layout''s last tick is full; move to a layout with more time bits'
            USING ERRCODE = 'sequence_generator_limit_exceeded';
    END IF;
    RAISE 'snowmint: lease_expired: snowmint''s sequences were overwritten, as by a restore; run `snowmint sql install` on this database'
        USING ERRCODE = 'object_not_in_prerequisite_state';
END
$body$;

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
