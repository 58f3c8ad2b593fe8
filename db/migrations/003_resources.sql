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
