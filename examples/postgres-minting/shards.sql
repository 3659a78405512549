\set ON_ERROR_STOP on

SELECT format('CREATE TABLE %1$I.photos (id bigint PRIMARY KEY DEFAULT %1$I.next_id(), caption text)',
    'shard_' || shard)
FROM generate_series(0, 3) AS shard \gexec

-- A new row goes to its owner's shard.
SELECT 'shard_' || 31342 % 4 AS home \gset
INSERT INTO :"home".photos (caption) VALUES ('a photo by user 31342') RETURNING id \gset

-- A reader has only the ID. Every shard's worker_of gives the same answer.
SELECT 'shard_' || shard_0.worker_of(:id) AS found \gset
SELECT :'found' AS schema, caption, shard_0.time_of(id) AS created FROM :"found".photos WHERE id = :id;
