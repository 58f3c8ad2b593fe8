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
       e.what, e.state, e.attempt, e.call, e.status, e.took_ms, e.legacy_id, e.request_id, e.detail, e.meaning
FROM events e JOIN orders o ON o.id = e.order_id;

-- For reading only what a request needs of a fence that many consumers use (db/ledger/fence_reader.cpp).
DROP INDEX orders_by_fence;
CREATE INDEX orders_by_fence ON orders (fence_id, consumer);
CREATE INDEX orders_waiting ON orders (fence_id, scope) WHERE state = 'queued' OR state = 'stuck';
