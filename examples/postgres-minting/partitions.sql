\set ON_ERROR_STOP on
SET timezone = 'UTC';

CREATE TABLE events (
    id   bigint PRIMARY KEY DEFAULT snowmint.next_id(),
    kind text NOT NULL
) PARTITION BY RANGE (id);

SELECT date_trunc('month', now()) AS month \gset

-- From two months ago to next month. A scheduled job would add the later ones.
SELECT format('CREATE TABLE %I PARTITION OF events FOR VALUES FROM (%s) TO (%s)',
    'events_' || to_char(start, 'YYYY_MM'),
    snowmint.min_id(start), snowmint.min_id(start + interval '1 month'))
FROM generate_series(
    timestamptz :'month' - interval '2 months', timestamptz :'month' + interval '1 month', '1 month'
) AS start \gexec

INSERT INTO events (kind) SELECT 'click' FROM generate_series(1, 1000);
ANALYZE events;

SELECT timestamptz :'month' + interval '1 month' AS next_month \gset

\echo With a range of IDs, only one partition is read:
EXPLAIN (COSTS OFF)
SELECT count(*) FROM events WHERE id >= snowmint.min_id(:'month') AND id < snowmint.min_id(:'next_month');

\echo With a function of the ID, no partition is pruned:
EXPLAIN (COSTS OFF)
SELECT count(*) FROM events WHERE snowmint.time_of(id) >= :'month' AND snowmint.time_of(id) < :'next_month';
