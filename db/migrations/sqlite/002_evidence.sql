-- After this script, ../format_1.cpp converts what SQL cannot read.

-- The records in this column now have numbered tags. It has a new name so that a process of the earlier
-- release fails on its next load, and cannot misread them.
ALTER TABLE orders RENAME COLUMN progress TO notes;

-- Running counts for statistics (db/ledger/counters.hpp).
ALTER TABLE tallies RENAME TO counters;
INSERT INTO counters
SELECT (order_id >> 20) / 60000 * 60000, 'purged', 0, 0, count(*) FROM events WHERE what = 'purged' GROUP BY 1;

-- What the result of a call said about the order. Of earlier events, only those have one that left their call
-- open, by the rules of their time.
ALTER TABLE events ADD COLUMN meaning TEXT;
ALTER TABLE events ADD COLUMN operator TEXT;
DROP TRIGGER events_are_append_only;
UPDATE events SET meaning = 'unknown'
WHERE call IN ('POST', 'DELETE') AND (what = 'unanswered' OR status > 500 OR (call = 'DELETE' AND status = 202));
CREATE TRIGGER events_are_append_only BEFORE UPDATE ON events
BEGIN
  SELECT RAISE(ABORT, 'events are append-only');
END;

DROP VIEW audit_events;
CREATE VIEW audit_events AS
SELECT e.order_id, o.reference, nullif(o.consumer, '') AS consumer, e.number,
       strftime('%Y-%m-%dT%H:%M:%fZ', e.at / 1000.0, 'unixepoch') AS at,
       e.what, e.state, e.attempt, e.call, e.status, e.took_ms, e.legacy_id, e.request_id, e.detail, e.meaning,
       e.operator
FROM events e JOIN orders o ON o.id = e.order_id;

-- For reading only what a request needs of a fence that many consumers use (db/ledger/fence_reader.cpp).
DROP INDEX orders_by_fence;
CREATE INDEX orders_by_fence ON orders (fence_id, consumer);
CREATE INDEX orders_waiting ON orders (fence_id, scope) WHERE state = 'queued' OR state = 'stuck';

-- Why a consumer's webhooks wait, from a try that fails until one succeeds.
ALTER TABLE subscribers ADD COLUMN failing_since INTEGER;
ALTER TABLE subscribers ADD COLUMN failure TEXT;
ALTER TABLE subscribers ADD COLUMN is_gone INTEGER;  -- 1 if its receiver has answered 410

-- Every pause and resume. The fact `paused` says what is in force.
CREATE TABLE pauses (
  at       INTEGER NOT NULL,
  what     TEXT    NOT NULL,
  operator TEXT    NOT NULL,
  reason   TEXT,
  PRIMARY KEY (at, what)
) WITHOUT ROWID;

-- The consumers whose orders have lately not reached the legacy. Every replica reports here.
CREATE TABLE holdups (
  consumer  TEXT    PRIMARY KEY,  -- empty for the breaker that all consumers share
  cause     TEXT    NOT NULL,     -- the latest
  requests  INTEGER NOT NULL,     -- that were turned away
  first_at  INTEGER NOT NULL,
  last_at   INTEGER NOT NULL,
  passed_at INTEGER NOT NULL      -- when another consumer's order got through, or 0
) WITHOUT ROWID;

-- Running counts of the orders whose latest attempt is a batch's (db/ledger/batches.hpp).
CREATE TABLE batch_counters (
  batch    TEXT    NOT NULL,
  consumer TEXT    NOT NULL,
  state    TEXT    NOT NULL,
  writer   INTEGER NOT NULL,
  orders   INTEGER NOT NULL,
  first_at INTEGER NOT NULL,
  last_at  INTEGER NOT NULL,
  PRIMARY KEY (batch, consumer, state, writer)
) WITHOUT ROWID;
INSERT INTO batch_counters
SELECT batch, consumer, state, 0, count(*), min(created_at), max(updated_at)
FROM orders WHERE batch IS NOT NULL GROUP BY batch, consumer, state;

-- What a batch sent that `orders` does not tell: an order that a later batch has tried again, a repeat of an
-- earlier batch's order, or a request that was refused before an attempt.
CREATE TABLE batch_entries (
  batch     TEXT    NOT NULL,
  consumer  TEXT    NOT NULL,
  reference TEXT    NOT NULL,
  fence     TEXT    NOT NULL,
  order_id  INTEGER,
  state     TEXT,              -- how it ended for this batch; NULL if it joined an order that was under way
  replayed  INTEGER NOT NULL,
  at        INTEGER NOT NULL,
  PRIMARY KEY (batch, consumer, reference)
) WITHOUT ROWID;
CREATE INDEX batch_entries_by_order ON batch_entries (batch, order_id);

-- The entries that count. One is outdated once its own batch makes an attempt at that order.
CREATE VIEW valid_batch_entries AS
SELECT b.batch, b.consumer, b.reference, b.order_id, b.replayed, b.at,
       coalesce(b.state, (SELECT state FROM orders WHERE id = b.order_id), 'not_sent') AS state
FROM batch_entries b
WHERE (b.replayed = 1 AND b.state = 'confirmed') OR NOT EXISTS (
  SELECT 1 FROM fences f CROSS JOIN orders o INDEXED BY orders_by_fence
  WHERE f.name = b.fence AND o.fence_id = f.id
    AND o.consumer = b.consumer AND o.reference = b.reference AND o.batch = b.batch);

CREATE VIEW audit_batch_orders AS
SELECT batch, consumer, reference, id AS order_id, state, 0 AS replayed FROM orders WHERE batch IS NOT NULL
UNION ALL
SELECT batch, consumer, reference, order_id, state, replayed FROM valid_batch_entries;

DROP VIEW audit_batches;
CREATE VIEW audit_batches AS
SELECT batch, consumer, count(*) AS orders,
       count(*) FILTER (WHERE state = 'confirmed') AS confirmed,
       count(*) FILTER (WHERE state = 'rejected') AS rejected,
       count(*) FILTER (WHERE state = 'compensated') AS compensated,
       count(*) FILTER (WHERE state = 'not_sent') AS not_sent,
       count(*) FILTER (WHERE state NOT IN ('confirmed', 'rejected', 'compensated', 'not_sent')) AS unsettled,
       count(*) FILTER (WHERE replayed = 1) AS replayed
FROM audit_batch_orders GROUP BY batch, consumer;

CREATE VIEW audit_pauses AS
SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at / 1000.0, 'unixepoch') AS at, what, operator, reason FROM pauses;

-- Each named consumer's newest credential, while one of its orders may need it (db/ledger/credentials.hpp).
CREATE TABLE credentials (
  consumer    TEXT    PRIMARY KEY,
  since       INTEGER NOT NULL,
  client_keys BLOB    NOT NULL  -- sealed
) WITHOUT ROWID;
-- While the order waits for a credential whose `since` is later than this.
ALTER TABLE orders ADD COLUMN awaits_credential INTEGER;
CREATE INDEX orders_awaiting_credential ON orders (consumer, awaits_credential) WHERE awaits_credential IS NOT NULL;

-- The consumers for which the legacy has created an order. Any other is a stranger (db/ledger/strangers.hpp).
CREATE TABLE known_consumers (
  consumer TEXT PRIMARY KEY
) WITHOUT ROWID;
INSERT INTO known_consumers SELECT DISTINCT consumer FROM orders WHERE state = 'confirmed' AND consumer <> '';
ALTER TABLE backlogs ADD COLUMN stranger INTEGER NOT NULL DEFAULT 0;
CREATE INDEX backlogs_by_kind ON backlogs (stranger, consumer);
-- One row: the size of the unsettled orders that were queued by strangers.
CREATE TABLE stranger_bytes (
  id    INTEGER PRIMARY KEY,
  total INTEGER NOT NULL
);

-- The ids that --consumer-name has replaced throughout the ledger.
CREATE TABLE consumer_names (
  id   TEXT PRIMARY KEY,
  name TEXT NOT NULL
) WITHOUT ROWID;
