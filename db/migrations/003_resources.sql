-- One script serves both databases: `sql::Engine::translate` (db/drivers/engine.hpp) says which words it may use.
-- A table's key comes first, or else the integrity check of SQLite 3.40 finds NULLs that are not there.
-- Each line that starts with "Step:" is logged as the migration's progress.

-- Step: noting what earlier formats took for granted

-- Until now, every epoch began with a history that was taken to be broken.
INSERT INTO facts SELECT 'broken_epoch', value FROM facts WHERE name = 'epoch';
-- Confirmed orders did not keep their route. A load gives them this one, so that no order is rewritten.
INSERT INTO facts SELECT 'former_route', value FROM facts WHERE name = 'route';

-- A process of the earlier release would not keep the new tables. Without this name, it fails at its next load
-- or commit.
ALTER TABLE orders RENAME COLUMN notes TO protocol_notes;

-- Step: naming the resource

-- All that an earlier format holds belongs to the resource `order`, whose fences' names have no prefix.
-- db/ledger/resources.hpp says what the columns mean.
CREATE TABLE resources (
  name              TEXT    PRIMARY KEY,
  prefix            TEXT    NOT NULL,            -- of its fences' names
  is_served         INTEGER NOT NULL DEFAULT 0,
  route             BLOB,
  reading           TEXT,
  has_lookup        INTEGER NOT NULL DEFAULT 0,
  scope             TEXT    NOT NULL DEFAULT 'global',
  pause             BLOB,
  was_paused        INTEGER NOT NULL DEFAULT 0,  -- at the last beat (db/history/timekeeper.hpp)
  paused_for        INTEGER NOT NULL DEFAULT 0,  -- how much of the ledger's time has passed in its pauses
  never_imported    INTEGER NOT NULL,
  awaits_import     INTEGER NOT NULL,
  unchecked_restore INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
INSERT INTO resources (name, prefix, is_served, route, scope, pause, never_imported, awaits_import, unchecked_restore)
VALUES ('order', '',
        (SELECT count(*) FROM facts WHERE name = 'route'),
        (SELECT value FROM facts WHERE name = 'route'),
        coalesce((SELECT 'consumer' FROM facts WHERE name = 'identity'), 'global'),
        (SELECT value FROM facts WHERE name = 'paused'),
        (SELECT count(*) FROM facts WHERE name = 'never_imported'),
        (SELECT count(*) FROM facts WHERE name = 'awaits_import'),
        (SELECT count(*) FROM facts WHERE name = 'unchecked_restore'));
DELETE FROM facts WHERE name IN ('route', 'paused', 'never_imported', 'awaits_import', 'unchecked_restore');

ALTER TABLE orders ADD COLUMN resource TEXT NOT NULL DEFAULT 'order';
ALTER TABLE webhooks ADD COLUMN resource TEXT NOT NULL DEFAULT 'order';
DROP INDEX orders_due;
CREATE INDEX orders_due ON orders (consumer, resource, due_at) WHERE due_at IS NOT NULL;
DROP INDEX orders_by_state;
CREATE INDEX orders_by_state ON orders (state, id, trouble, consumer, batch, resource)
  WHERE state <> 'pending' AND state <> 'confirmed';

CREATE OR REPLACE VIEW audit_orders AS
SELECT id AS order_id, reference, nullif(consumer, '') AS consumer, state, trouble, attempts, legacy_id, batch,
       tombstone, TIME_OF(created_at) AS created_at, TIME_OF(updated_at) AS updated_at, resource
FROM orders;

CREATE OR REPLACE VIEW audit_events AS
SELECT e.order_id, o.reference, nullif(o.consumer, '') AS consumer, e.number, TIME_OF(e.at) AS at, e.what, e.state,
       e.attempt, e.call, e.status, e.took_ms, e.legacy_id, e.request_id, e.detail, e.meaning, e.operator, o.resource
FROM events e JOIN orders o ON o.id = e.order_id;

ALTER TABLE pauses RENAME TO old_pauses;
CREATE TABLE pauses (
  at       INTEGER NOT NULL,
  what     TEXT    NOT NULL,
  resource TEXT    NOT NULL,
  operator TEXT    NOT NULL,
  reason   TEXT,
  PRIMARY KEY (at, what, resource)
) WITHOUT ROWID;
INSERT INTO pauses SELECT at, what, 'order', operator, reason FROM old_pauses;
CREATE OR REPLACE VIEW audit_pauses AS SELECT TIME_OF(at) AS at, what, operator, reason, resource FROM pauses;
DROP TABLE old_pauses;

ALTER TABLE known_consumers RENAME TO old_known_consumers;
CREATE TABLE known_consumers (
  consumer TEXT NOT NULL,
  resource TEXT NOT NULL,
  PRIMARY KEY (consumer, resource)
) WITHOUT ROWID;
INSERT INTO known_consumers SELECT consumer, 'order' FROM old_known_consumers;
DROP TABLE old_known_consumers;

ALTER TABLE stranger_bytes RENAME TO old_stranger_bytes;
CREATE TABLE stranger_bytes (
  resource TEXT    PRIMARY KEY,
  total    INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO stranger_bytes SELECT 'order', total FROM old_stranger_bytes;
DROP TABLE old_stranger_bytes;

ALTER TABLE batch_counters RENAME TO old_batch_counters;
CREATE TABLE batch_counters (
  batch    TEXT    NOT NULL,
  consumer TEXT    NOT NULL,
  resource TEXT    NOT NULL,
  state    TEXT    NOT NULL,
  writer   INTEGER NOT NULL,
  orders   INTEGER NOT NULL,
  first_at INTEGER NOT NULL,
  last_at  INTEGER NOT NULL,
  PRIMARY KEY (batch, consumer, resource, state, writer)
) WITHOUT ROWID;
INSERT INTO batch_counters
SELECT batch, consumer, 'order', state, writer, orders, first_at, last_at FROM old_batch_counters;
DROP TABLE old_batch_counters;

ALTER TABLE backlogs RENAME TO old_backlogs;
CREATE TABLE backlogs (
  consumer TEXT    NOT NULL,
  resource TEXT    NOT NULL DEFAULT 'order',
  orders   INTEGER NOT NULL,
  stranger INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (consumer, resource)
) WITHOUT ROWID;
INSERT INTO backlogs SELECT consumer, 'order', orders, stranger FROM old_backlogs;
DROP TABLE old_backlogs;
CREATE INDEX backlogs_by_kind ON backlogs (resource, stranger, consumer);

ALTER TABLE credentials RENAME TO old_credentials;
CREATE TABLE credentials (
  consumer     TEXT    NOT NULL,
  resource     TEXT    NOT NULL DEFAULT 'order',
  grant_digest BLOB    NOT NULL,  -- no bytes, unless a token has named the consumer
  since        INTEGER NOT NULL,
  client_keys  BLOB    NOT NULL,  -- sealed
  PRIMARY KEY (consumer, resource, grant_digest)
) WITHOUT ROWID;
INSERT INTO credentials SELECT consumer, 'order', substr(client_keys, 1, 0), since, client_keys FROM old_credentials;
-- While the order awaits a credential: the grant that this must have, if any.
ALTER TABLE orders ADD COLUMN awaited_grant BLOB;
DROP TABLE old_credentials;

ALTER TABLE counters RENAME TO old_counters;
CREATE TABLE counters (
  minute    INTEGER NOT NULL,
  measure   TEXT    NOT NULL,
  within_ms INTEGER NOT NULL,
  writer    INTEGER NOT NULL,
  resource  TEXT    NOT NULL DEFAULT 'order',
  total     INTEGER NOT NULL,
  PRIMARY KEY (minute, measure, within_ms, writer, resource)
) WITHOUT ROWID;
INSERT INTO counters SELECT minute, measure, within_ms, writer, 'order', total FROM old_counters;
DROP TABLE old_counters;

-- Step: indexing the confirmed orders

-- For finding controls (db/ledger/controls.hpp).
CREATE INDEX orders_confirmed ON orders (consumer, resource, updated_at) WHERE state = 'confirmed';

-- Step: moving the legacy's ids

-- This table and `filed_keys` may lack the newest orders (db/ledger/late_indexes.hpp).
CREATE TABLE filed_legacy_ids (
  legacy_id TEXT    NOT NULL,
  order_id  INTEGER NOT NULL,
  PRIMARY KEY (legacy_id, order_id)
) WITHOUT ROWID;
INSERT INTO filed_legacy_ids SELECT legacy_id, id FROM orders WHERE legacy_id IS NOT NULL ORDER BY 1, 2;
DROP INDEX orders_by_legacy_id;

-- Step: moving the idempotency keys

ALTER TABLE bindings RENAME TO old_bindings;
CREATE TABLE filed_keys (
  key      BLOB    NOT NULL,
  consumer TEXT    NOT NULL,
  resource TEXT    NOT NULL,
  order_id INTEGER NOT NULL,
  PRIMARY KEY (key, consumer, resource)
) WITHOUT ROWID;
INSERT INTO filed_keys SELECT key, consumer, 'order', order_id FROM old_bindings ORDER BY 1, 2;

-- Step: sorting the idempotency keys by order

-- Each Idempotency-Key, as a digest, with the payload that it is bound to.
CREATE TABLE bindings (
  order_id INTEGER NOT NULL,
  key      BLOB    NOT NULL,
  consumer TEXT    NOT NULL,
  resource TEXT    NOT NULL,
  payload  BLOB    NOT NULL,
  PRIMARY KEY (order_id, key, consumer)
) WITHOUT ROWID;
DROP INDEX bindings_by_order;
INSERT INTO bindings SELECT order_id, key, consumer, 'order', payload FROM old_bindings ORDER BY 1;
DROP TABLE old_bindings;

-- Step: moving the refusals and repeats of batches

-- The requests that `orders` does not tell of. db/ledger/requests.hpp says what the columns mean.
CREATE TABLE requests (
  batch     TEXT    NOT NULL,
  consumer  TEXT    NOT NULL,
  reference TEXT    NOT NULL,
  body      TEXT    NOT NULL,
  resource  TEXT    NOT NULL,
  fence     TEXT    NOT NULL,
  order_id  INTEGER,
  state     TEXT,
  replayed  INTEGER NOT NULL,
  status    INTEGER,
  cause     TEXT,
  detail    TEXT,
  times     INTEGER NOT NULL,
  first_at  INTEGER NOT NULL,
  last_at   INTEGER NOT NULL,
  PRIMARY KEY (batch, consumer, reference, body, resource)
) WITHOUT ROWID;
INSERT INTO requests
  (batch, consumer, reference, body, resource, fence, order_id, state, replayed, times, first_at, last_at)
SELECT b.batch, b.consumer, b.reference, '', 'order', b.fence, b.order_id, b.state, b.replayed, 1, b.at, b.at
FROM valid_batch_entries v
JOIN batch_entries b ON b.batch = v.batch AND b.consumer = v.consumer AND b.reference = v.reference;
CREATE INDEX requests_by_order ON requests (batch, order_id) WHERE order_id IS NOT NULL;
CREATE INDEX refusals_by_time ON requests (last_at) WHERE cause IS NOT NULL;
CREATE INDEX refusals_by_fence ON requests (fence) WHERE cause IS NOT NULL;

-- The requests of batches, each with the state in which it counts.
CREATE VIEW batch_requests AS
SELECT batch, consumer, resource, reference, order_id, replayed, last_at, body, fence, status, cause, detail,
       CASE WHEN state IS NOT NULL THEN last_at END AS ended_at,
       coalesce(state, (SELECT o.state FROM orders o WHERE o.id = r.order_id), 'not_sent') AS state
FROM requests r WHERE batch <> '';

CREATE OR REPLACE VIEW audit_batch_orders AS
SELECT batch, consumer, reference, id AS order_id, state, 0 AS replayed, resource FROM orders WHERE batch IS NOT NULL
UNION ALL
SELECT batch, consumer, reference, order_id, state, replayed, resource FROM batch_requests;

CREATE OR REPLACE VIEW audit_batches AS
SELECT batch, consumer, count(*) AS orders,
       count(*) FILTER (WHERE state = 'confirmed') AS confirmed,
       count(*) FILTER (WHERE state = 'rejected') AS rejected,
       count(*) FILTER (WHERE state = 'compensated') AS compensated,
       count(*) FILTER (WHERE state = 'not_sent') AS not_sent,
       count(*) FILTER (WHERE state NOT IN ('confirmed', 'rejected', 'compensated', 'not_sent')) AS unsettled,
       count(*) FILTER (WHERE replayed = 1) AS replayed, resource
FROM audit_batch_orders GROUP BY batch, consumer, resource;

CREATE VIEW audit_refusals AS
SELECT nullif(reference, '') AS reference, consumer, nullif(batch, '') AS batch, status, cause, detail, times,
       TIME_OF(first_at) AS first_at, TIME_OF(last_at) AS last_at, resource
FROM requests WHERE cause IS NOT NULL AND times > 0;

DROP VIEW valid_batch_entries;
DROP TABLE batch_entries;
DROP TABLE holdups;

-- Step: adding to the audit trail

-- Which of its order's POSTs and DELETEs the event is about. Several may be open at once.
ALTER TABLE events ADD COLUMN call_serial INTEGER;
-- What the legacy said when it failed or refused the call of an event.
CREATE TABLE error_texts (
  order_id INTEGER NOT NULL,
  number   INTEGER NOT NULL,
  body     BLOB    NOT NULL,  -- sealed
  PRIMARY KEY (order_id, number)
) WITHOUT ROWID;
INSERT INTO counters
SELECT (order_id >> 20) / 60000 * 60000, 'unsent_posts', 0, 0, 'order', count(*)
FROM events WHERE what = 'unsent' AND call = 'POST' GROUP BY 1;

-- The times in which a legacy's calls kept failing. db/ledger/outages.hpp says what the columns mean.
CREATE TABLE outages (
  resource        TEXT    NOT NULL,
  number          INTEGER NOT NULL,
  call            TEXT    NOT NULL,
  cause           TEXT    NOT NULL,
  failed_calls    INTEGER NOT NULL,
  started_at      INTEGER NOT NULL,
  last_failure_at INTEGER NOT NULL,
  lapses_at       INTEGER NOT NULL,
  ended_at        INTEGER,
  first_order     INTEGER NOT NULL,
  PRIMARY KEY (resource, number)
) WITHOUT ROWID;

-- Step: adding the tables of runs and clocks

-- The runs of `serve` (db/history/run.hpp). A file keeps only its last.
CREATE TABLE runs (
  id            INTEGER PRIMARY KEY,  -- random
  commits       INTEGER NOT NULL,
  tended_at     INTEGER NOT NULL,     -- the ledger's time at its last beat
  is_connected  INTEGER NOT NULL,
  awaited_since INTEGER               -- the epoch for whose gap it has yet to vouch (db/history/witnesses.hpp)
);
-- One row: the ledger's own clock at the last beat (db/history/timekeeper.hpp).
CREATE TABLE clock (
  id   INTEGER PRIMARY KEY,
  time INTEGER NOT NULL
);
-- Each step forward of a wall clock that a running process has seen.
CREATE TABLE clock_steps (
  at         INTEGER PRIMARY KEY,  -- the ledger's time
  forward_ms INTEGER NOT NULL
);
