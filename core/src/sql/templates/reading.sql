CREATE OR REPLACE FUNCTION {{schema}}.time_of(id bigint) RETURNS timestamptz
{{pure}} AS $body$
DECLARE
    unix_ms bigint;
BEGIN
    {{check_id}}
    unix_ms := {{epoch_ms}} + (id >> {{time_shift}}) * {{tick_ms}};
    RETURN {{time_of_unix_ms}};
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.worker_of(id bigint) RETURNS {{worker_type}}
{{pure}} AS $body$
BEGIN
    {{check_id}}
    RETURN (id >> {{worker_shift}}) & {{max_worker}};
END
$body$;

{{if shard}}
CREATE OR REPLACE FUNCTION {{schema}}.shard_of(id bigint) RETURNS {{shard_type}}
{{pure}} AS $body$
BEGIN
    {{check_id}}
    RETURN id & {{max_shard}};
END
$body$;

{{end}}
CREATE OR REPLACE FUNCTION {{schema}}.min_id(t timestamptz) RETURNS bigint
{{pure}} AS $body$
DECLARE
    unix_ms bigint := least(greatest(floor(extract(epoch FROM t) * 1000), {{epoch_ms}}), {{end_ms}});
BEGIN
    RETURN ((unix_ms - {{epoch_ms}}) / {{tick_ms}}) << {{time_shift}};
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.max_id(t timestamptz) RETURNS bigint
{{pure}} AS $body$
BEGIN
    RETURN {{schema}}.min_id(t) | {{below_time}};
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.time_of(id uuid) RETURNS timestamptz
{{pure}} AS $body$
DECLARE
    bytes bytea := uuid_send(id);
    version integer := get_byte(bytes, 6) >> 4;
    unix_ms bigint := ('x' || encode(substr(bytes, 1, 6), 'hex'))::bit(48)::bigint;
BEGIN
    IF version <> 7 THEN
        RAISE 'snowmint: invalid_id: % is a UUID of version %; pass a UUIDv7', id, version
            USING ERRCODE = 'invalid_parameter_value';
    ELSIF get_byte(bytes, 8) >> 6 <> 2 THEN
        RAISE 'snowmint: invalid_id: % does not have the variant bits of RFC 9562; pass a UUIDv7', id
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN {{time_of_unix_ms}};
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.min_uuid7(t timestamptz) RETURNS uuid
{{pure}} AS $body$
DECLARE
    unix_ms bigint := least(greatest(floor(extract(epoch FROM t) * 1000), 0), (1::bigint << 48) - 1);
BEGIN
    RETURN (lpad(to_hex(unix_ms), 12, '0') || '{{least_uuid_tail}}')::uuid;
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.max_uuid7(t timestamptz) RETURNS uuid
{{pure}} AS $body$
BEGIN
    RETURN (left({{schema}}.min_uuid7(t)::text, 13) || '{{greatest_uuid_tail}}')::uuid;
END
$body$;
