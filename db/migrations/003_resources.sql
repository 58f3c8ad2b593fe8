-- One script serves both databases: `sql::Engine::translate` (db/drivers/engine.hpp) says which words it may use.
-- Each line that starts with "Step:" is logged as the migration's progress.

-- Step: noting what earlier formats took for granted

-- Until now, every epoch began with a history that was taken to be broken.
INSERT INTO facts SELECT 'broken_epoch', value FROM facts WHERE name = 'epoch';
-- Confirmed orders did not keep their route. A load gives them this one, so that no order is rewritten.
INSERT INTO facts SELECT 'former_route', value FROM facts WHERE name = 'route';

-- Step: indexing the confirmed orders

-- For finding controls (db/ledger/controls.hpp).
CREATE INDEX orders_confirmed ON orders (consumer, updated_at) WHERE state = 'confirmed';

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
  id         INTEGER PRIMARY KEY,
  time       INTEGER NOT NULL,
  paused_for INTEGER NOT NULL,
  is_paused  INTEGER NOT NULL
);
-- Each step forward of a wall clock that a running process has seen.
CREATE TABLE clock_steps (
  at         INTEGER PRIMARY KEY,  -- the ledger's time
  forward_ms INTEGER NOT NULL
);
