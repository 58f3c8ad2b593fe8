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
ALTER TABLE events DISABLE TRIGGER events_are_append_only;
UPDATE events SET meaning = 'unknown'
WHERE call IN ('POST', 'DELETE') AND (what = 'unanswered' OR status > 500 OR (call = 'DELETE' AND status = 202));
ALTER TABLE events ENABLE TRIGGER events_are_append_only;

CREATE OR REPLACE VIEW audit_events AS
SELECT e.order_id, o.reference, nullif(o.consumer, '') AS consumer, e.number,
       to_timestamp(e.at / 1000.0) AS at,
       e.what, e.state, e.attempt, e.call, e.status, e.took_ms, e.legacy_id, e.request_id, e.detail, e.meaning
FROM events e JOIN orders o ON o.id = e.order_id;

-- For reading only what a request needs of a fence that many consumers use (db/ledger/fence_reader.cpp).
DROP INDEX orders_by_fence;
CREATE INDEX orders_by_fence ON orders (fence_id, consumer);
CREATE INDEX orders_waiting ON orders (fence_id, scope) WHERE state = 'queued' OR state = 'stuck';
