-- The changes are those of ../sqlite, which says what they mean.

-- Waits for the transactions of replicas that are still running, in the order in which those take locks.
LOCK TABLE fences, orders, events, tallies;

-- Every table needs a primary key: under a publication FOR ALL TABLES, one without cannot be updated.
ALTER TABLE order_proxy_format ADD PRIMARY KEY (version);

ALTER TABLE orders RENAME COLUMN progress TO notes;

ALTER TABLE tallies RENAME TO counters;
INSERT INTO counters
SELECT (order_id >> 20) / 60000 * 60000, 'purged', 0, 0, count(*) FROM events WHERE what = 'purged' GROUP BY 1;

ALTER TABLE events ADD COLUMN meaning TEXT COLLATE "C";
ALTER TABLE events ADD COLUMN operator TEXT COLLATE "C";
ALTER TABLE events DISABLE TRIGGER events_are_append_only;
UPDATE events SET meaning = 'unknown'
WHERE call IN ('POST', 'DELETE') AND (what = 'unanswered' OR status > 500 OR (call = 'DELETE' AND status = 202));
ALTER TABLE events ENABLE TRIGGER events_are_append_only;

CREATE OR REPLACE VIEW audit_events AS
SELECT e.order_id, o.reference, nullif(o.consumer, '') AS consumer, e.number,
       to_timestamp(e.at / 1000.0) AS at,
       e.what, e.state, e.attempt, e.call, e.status, e.took_ms, e.legacy_id, e.request_id, e.detail, e.meaning,
       e.operator
FROM events e JOIN orders o ON o.id = e.order_id;

-- For reading only what a request needs of a fence that many consumers use (db/ledger/fence_reader.cpp).
DROP INDEX orders_by_fence;
CREATE INDEX orders_by_fence ON orders (fence_id, consumer);
CREATE INDEX orders_waiting ON orders (fence_id, scope) WHERE state = 'queued' OR state = 'stuck';

ALTER TABLE subscribers ADD COLUMN failing_since BIGINT;
ALTER TABLE subscribers ADD COLUMN failure TEXT COLLATE "C";
ALTER TABLE subscribers ADD COLUMN is_gone BIGINT;

CREATE TABLE pauses (
  at       BIGINT NOT NULL,
  what     TEXT COLLATE "C" NOT NULL,
  operator TEXT COLLATE "C" NOT NULL,
  reason   TEXT COLLATE "C",
  PRIMARY KEY (at, what)
);

CREATE TABLE holdups (
  consumer  TEXT COLLATE "C" PRIMARY KEY,
  cause     TEXT COLLATE "C" NOT NULL,
  requests  BIGINT NOT NULL,
  first_at  BIGINT NOT NULL,
  last_at   BIGINT NOT NULL,
  passed_at BIGINT NOT NULL
);

CREATE TABLE batch_counters (
  batch    TEXT COLLATE "C" NOT NULL,
  consumer TEXT COLLATE "C" NOT NULL,
  state    TEXT COLLATE "C" NOT NULL,
  writer   BIGINT NOT NULL,
  orders   BIGINT NOT NULL,
  first_at BIGINT NOT NULL,
  last_at  BIGINT NOT NULL,
  PRIMARY KEY (batch, consumer, state, writer)
);
INSERT INTO batch_counters
SELECT batch, consumer, state, 0, count(*), min(created_at), max(updated_at)
FROM orders WHERE batch IS NOT NULL GROUP BY batch, consumer, state;

CREATE TABLE batch_entries (
  batch     TEXT COLLATE "C" NOT NULL,
  consumer  TEXT COLLATE "C" NOT NULL,
  reference TEXT COLLATE "C" NOT NULL,
  fence     TEXT COLLATE "C" NOT NULL,
  order_id  BIGINT,
  state     TEXT COLLATE "C",
  replayed  BIGINT NOT NULL,
  at        BIGINT NOT NULL,
  PRIMARY KEY (batch, consumer, reference)
);
CREATE INDEX batch_entries_by_order ON batch_entries (batch, order_id);

CREATE VIEW valid_batch_entries AS
SELECT b.batch, b.consumer, b.reference, b.order_id, b.replayed, b.at,
       coalesce(b.state, (SELECT state FROM orders WHERE id = b.order_id), 'not_sent') AS state
FROM batch_entries b
WHERE (b.replayed = 1 AND b.state = 'confirmed') OR NOT EXISTS (
  SELECT 1 FROM fences f CROSS JOIN orders o
  WHERE f.name = b.fence AND o.fence_id = f.id
    AND o.consumer = b.consumer AND o.reference = b.reference AND o.batch = b.batch);

CREATE VIEW audit_batch_orders AS
SELECT batch, consumer, reference, id AS order_id, state, 0 AS replayed FROM orders WHERE batch IS NOT NULL
UNION ALL
SELECT batch, consumer, reference, order_id, state, replayed FROM valid_batch_entries;

CREATE OR REPLACE VIEW audit_batches AS
SELECT batch, consumer, count(*) AS orders,
       count(*) FILTER (WHERE state = 'confirmed') AS confirmed,
       count(*) FILTER (WHERE state = 'rejected') AS rejected,
       count(*) FILTER (WHERE state = 'compensated') AS compensated,
       count(*) FILTER (WHERE state = 'not_sent') AS not_sent,
       count(*) FILTER (WHERE state NOT IN ('confirmed', 'rejected', 'compensated', 'not_sent')) AS unsettled,
       count(*) FILTER (WHERE replayed = 1) AS replayed
FROM audit_batch_orders GROUP BY batch, consumer;

CREATE VIEW audit_pauses AS
SELECT to_timestamp(at / 1000.0) AS at, what, operator, reason FROM pauses;

CREATE TABLE credentials (
  consumer    TEXT COLLATE "C" PRIMARY KEY,
  since       BIGINT NOT NULL,
  client_keys BYTEA  NOT NULL
);
ALTER TABLE orders ADD COLUMN awaits_credential BIGINT;
CREATE INDEX orders_awaiting_credential ON orders (consumer, awaits_credential) WHERE awaits_credential IS NOT NULL;

CREATE TABLE known_consumers (
  consumer TEXT COLLATE "C" PRIMARY KEY
);
INSERT INTO known_consumers SELECT DISTINCT consumer FROM orders WHERE state = 'confirmed' AND consumer <> '';
ALTER TABLE backlogs ADD COLUMN stranger BIGINT NOT NULL DEFAULT 0;
CREATE INDEX backlogs_by_kind ON backlogs (stranger, consumer);
CREATE TABLE stranger_bytes (
  id    BIGINT PRIMARY KEY,
  total BIGINT NOT NULL
);

CREATE TABLE consumer_names (
  id   TEXT COLLATE "C" PRIMARY KEY,
  name TEXT COLLATE "C" NOT NULL
);
