-- One script serves both databases.

-- Until now, every epoch began with a history that was taken to be broken.
INSERT INTO facts SELECT 'broken_epoch', value FROM facts WHERE name = 'epoch';
-- Confirmed orders did not keep their route. A load gives them this one, so that no order is rewritten.
INSERT INTO facts SELECT 'former_route', value FROM facts WHERE name = 'route';

-- For finding controls (db/ledger/controls.hpp).
CREATE INDEX orders_confirmed ON orders (consumer, updated_at) WHERE state = 'confirmed';
