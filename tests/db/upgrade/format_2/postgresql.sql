SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.refuse_to_change_events() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE 'events are append-only';
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.batch_entries (
    batch text NOT NULL COLLATE pg_catalog."C",
    consumer text NOT NULL COLLATE pg_catalog."C",
    reference text NOT NULL COLLATE pg_catalog."C",
    fence text NOT NULL COLLATE pg_catalog."C",
    order_id bigint,
    state text COLLATE pg_catalog."C",
    replayed bigint NOT NULL,
    at bigint NOT NULL
);
CREATE TABLE public.fences (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL
);
CREATE TABLE public.orders (
    id bigint NOT NULL,
    fence_id bigint NOT NULL,
    consumer text NOT NULL COLLATE pg_catalog."C",
    reference text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    trouble text COLLATE pg_catalog."C",
    tombstone bigint NOT NULL,
    attempts bigint NOT NULL,
    legacy_id text COLLATE pg_catalog."C",
    batch text COLLATE pg_catalog."C",
    request_id text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    active bigint,
    due_at bigint,
    notes bytea NOT NULL,
    request bytea,
    answer bytea,
    awaits_credential bigint
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='50000', vacuum_index_cleanup='on');
ALTER TABLE ONLY public.orders ALTER COLUMN request SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.orders ALTER COLUMN answer SET STORAGE EXTERNAL;
CREATE VIEW public.valid_batch_entries AS
 SELECT b.batch,
    b.consumer,
    b.reference,
    b.order_id,
    b.replayed,
    b.at,
    COALESCE(b.state, ( SELECT orders.state
           FROM public.orders
          WHERE (orders.id = b.order_id)), 'not_sent'::text) AS state
   FROM public.batch_entries b
  WHERE (((b.replayed = 1) AND (b.state = 'confirmed'::text)) OR (NOT (EXISTS ( SELECT 1
           FROM (public.fences f
             CROSS JOIN public.orders o)
          WHERE ((f.name = b.fence) AND (o.fence_id = f.id) AND (o.consumer = b.consumer) AND (o.reference = b.reference) AND (o.batch = b.batch))))));
CREATE VIEW public.audit_batch_orders AS
 SELECT orders.batch,
    orders.consumer,
    orders.reference,
    orders.id AS order_id,
    orders.state,
    0 AS replayed
   FROM public.orders
  WHERE (orders.batch IS NOT NULL)
UNION ALL
 SELECT valid_batch_entries.batch,
    valid_batch_entries.consumer,
    valid_batch_entries.reference,
    valid_batch_entries.order_id,
    valid_batch_entries.state,
    valid_batch_entries.replayed
   FROM public.valid_batch_entries;
CREATE VIEW public.audit_batches AS
 SELECT audit_batch_orders.batch,
    audit_batch_orders.consumer,
    count(*) AS orders,
    count(*) FILTER (WHERE (audit_batch_orders.state = 'confirmed'::text)) AS confirmed,
    count(*) FILTER (WHERE (audit_batch_orders.state = 'rejected'::text)) AS rejected,
    count(*) FILTER (WHERE (audit_batch_orders.state = 'compensated'::text)) AS compensated,
    count(*) FILTER (WHERE (audit_batch_orders.state = 'not_sent'::text)) AS not_sent,
    count(*) FILTER (WHERE (audit_batch_orders.state <> ALL (ARRAY['confirmed'::text, 'rejected'::text, 'compensated'::text, 'not_sent'::text]))) AS unsettled,
    count(*) FILTER (WHERE (audit_batch_orders.replayed = 1)) AS replayed
   FROM public.audit_batch_orders
  GROUP BY audit_batch_orders.batch, audit_batch_orders.consumer;
CREATE TABLE public.events (
    order_id bigint NOT NULL,
    number bigint NOT NULL,
    at bigint NOT NULL,
    what text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    attempt bigint NOT NULL,
    call text COLLATE pg_catalog."C",
    status bigint,
    took_ms bigint,
    legacy_id text COLLATE pg_catalog."C",
    request_id text COLLATE pg_catalog."C",
    detail text COLLATE pg_catalog."C",
    meaning text COLLATE pg_catalog."C",
    operator text COLLATE pg_catalog."C"
);
CREATE VIEW public.audit_events AS
 SELECT e.order_id,
    o.reference,
    NULLIF(o.consumer, ''::text) AS consumer,
    e.number,
    to_timestamp((((e.at)::numeric / 1000.0))::double precision) AS at,
    e.what,
    e.state,
    e.attempt,
    e.call,
    e.status,
    e.took_ms,
    e.legacy_id,
    e.request_id,
    e.detail,
    e.meaning,
    e.operator
   FROM (public.events e
     JOIN public.orders o ON ((o.id = e.order_id)));
CREATE VIEW public.audit_orders AS
 SELECT orders.id AS order_id,
    orders.reference,
    NULLIF(orders.consumer, ''::text) AS consumer,
    orders.state,
    orders.trouble,
    orders.attempts,
    orders.legacy_id,
    orders.batch,
    orders.tombstone,
    to_timestamp((((orders.created_at)::numeric / 1000.0))::double precision) AS created_at,
    to_timestamp((((orders.updated_at)::numeric / 1000.0))::double precision) AS updated_at
   FROM public.orders;
CREATE TABLE public.pauses (
    at bigint NOT NULL,
    what text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C"
);
CREATE VIEW public.audit_pauses AS
 SELECT to_timestamp((((pauses.at)::numeric / 1000.0))::double precision) AS at,
    pauses.what,
    pauses.operator,
    pauses.reason
   FROM public.pauses;
CREATE TABLE public.backlogs (
    consumer text NOT NULL COLLATE pg_catalog."C",
    orders bigint NOT NULL,
    stranger bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.batch_counters (
    batch text NOT NULL COLLATE pg_catalog."C",
    consumer text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    writer bigint NOT NULL,
    orders bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at bigint NOT NULL
);
CREATE TABLE public.bindings (
    key bytea NOT NULL,
    consumer text NOT NULL COLLATE pg_catalog."C",
    payload bytea NOT NULL,
    order_id bigint NOT NULL
);
CREATE TABLE public.consumer_names (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.counters (
    minute bigint NOT NULL,
    measure text NOT NULL COLLATE pg_catalog."C",
    within_ms bigint NOT NULL,
    writer bigint NOT NULL,
    total bigint NOT NULL
);
CREATE TABLE public.credentials (
    consumer text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    client_keys bytea NOT NULL
);
CREATE TABLE public.facts (
    name text NOT NULL COLLATE pg_catalog."C",
    value bytea NOT NULL
);
CREATE TABLE public.holdups (
    consumer text NOT NULL COLLATE pg_catalog."C",
    cause text NOT NULL COLLATE pg_catalog."C",
    requests bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at bigint NOT NULL,
    passed_at bigint NOT NULL
);
CREATE TABLE public.known_consumers (
    consumer text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.order_proxy_format (
    version integer NOT NULL
);
CREATE TABLE public.stranger_bytes (
    id bigint NOT NULL,
    total bigint NOT NULL
);
CREATE TABLE public.subscribers (
    consumer text NOT NULL COLLATE pg_catalog."C",
    renewed_at bigint NOT NULL,
    failing_since bigint,
    failure text COLLATE pg_catalog."C",
    is_gone bigint
);
CREATE TABLE public.webhooks (
    order_id bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    consumer text NOT NULL COLLATE pg_catalog."C",
    reference text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    attempt bigint NOT NULL,
    legacy_id text COLLATE pg_catalog."C",
    batch text COLLATE pg_catalog."C",
    delivery text NOT NULL COLLATE pg_catalog."C",
    tries bigint NOT NULL,
    failures bigint NOT NULL,
    due_at bigint,
    updated_at bigint NOT NULL,
    result text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='50000', vacuum_index_cleanup='on');
INSERT INTO public.backlogs VALUES ('ba1564d54baca679b8e0', 1, 0);
INSERT INTO public.batch_counters VALUES ('monday', 'ba1564d54baca679b8e0', 'confirmed', 697, 1, 1704067213872, 1704067213872);
INSERT INTO public.batch_counters VALUES ('monday', 'ba1564d54baca679b8e0', 'pending', 697, 0, 1704067213869, 1704067214027);
INSERT INTO public.batch_counters VALUES ('monday', 'ba1564d54baca679b8e0', 'compensating', 697, 0, 1704067214031, 1704067214062);
INSERT INTO public.batch_counters VALUES ('monday', 'ba1564d54baca679b8e0', 'compensated', 697, 0, 1704067214075, 1704067214075);
INSERT INTO public.batch_counters VALUES ('tuesday', 'ba1564d54baca679b8e0', 'compensating', 697, 0, 1704067214310, 1704067214318);
INSERT INTO public.batch_counters VALUES ('tuesday', 'ba1564d54baca679b8e0', 'compensated', 697, 1, 1704067214327, 1704067214327);
INSERT INTO public.batch_counters VALUES ('tuesday', 'ba1564d54baca679b8e0', 'confirmed', 254, 0, 1704067214168, 1704067214434);
INSERT INTO public.batch_counters VALUES ('tuesday', 'ba1564d54baca679b8e0', 'pending', 697, 0, 1704067214302, 1704067215437);
INSERT INTO public.batch_counters VALUES ('tuesday', 'ba1564d54baca679b8e0', 'confirmed', 697, 1, 1704067215454, 1704067215454);
INSERT INTO public.batch_entries VALUES ('tuesday', 'ba1564d54baca679b8e0', 'BATCHED', 'batched', 1786843982850312982, 'confirmed', 1, 1704067214168);
INSERT INTO public.batch_entries VALUES ('monday', 'ba1564d54baca679b8e0', 'COMPENSATED', 'compensated', 1786843978814323994, 'compensated', 0, 1704067214075);
INSERT INTO public.batch_entries VALUES ('tuesday', 'ba1564d54baca679b8e0', 'MENDED', 'mended', NULL, 'rejected', 0, 1704067214434);
INSERT INTO public.batch_entries VALUES ('tuesday', 'ba1564d54baca679b8e0', 'REFUSED', 'refused', NULL, 'rejected', 0, 1704067214432);
INSERT INTO public.bindings VALUES ('\x210398c45694cec4913991f3f8c9aa74', 'ba1564d54baca679b8e0', '\x116501c5337c06e5248e38719f57a165', 1786843977876510304);
INSERT INTO public.bindings VALUES ('\xb518c4c0d058896933b8a64cb362dbf9', 'ba1564d54baca679b8e0', '\x1962951caba05ab19be37796ed646ab8', 1786843978013046149);
INSERT INTO public.bindings VALUES ('\x044fafbf64205957e349e36cbed8d0a3', 'ba1564d54baca679b8e0', '\x517e7ac5905a8b2b39a29c36e40395d4', 1786843978191342747);
INSERT INTO public.counters VALUES (1704067200000, 'not_sent', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'purged', 0, 697, 4);
INSERT INTO public.counters VALUES (1704067200000, 'turned_away', 0, 254, 1);
INSERT INTO public.counters VALUES (1704067200000, 'confirmed', 0, 697, 4);
INSERT INTO public.counters VALUES (1704067200000, 'post_answers', 25, 697, 3);
INSERT INTO public.counters VALUES (1704067200000, 'posts', 0, 697, 17);
INSERT INTO public.counters VALUES (1704067200000, 'rejected', 0, 697, 2);
INSERT INTO public.counters VALUES (1704067200000, 'pending', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'post_answers', 10, 697, 10);
INSERT INTO public.counters VALUES (1704067200000, 'queued', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'stuck', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'overdue', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'unanswered', 0, 697, 5);
INSERT INTO public.counters VALUES (1704067200000, 'in_doubt', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'post_answers', 5000, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'unclaimed', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'compensated', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'compensating', 0, 697, 1);
INSERT INTO public.counters VALUES (1704067200000, 'delete_answers', 10, 697, 5);
INSERT INTO public.events VALUES (1786843977257847288, 1, 1704067208536, 'imported', 'confirmed', 0, NULL, NULL, NULL, '7', NULL, NULL, NULL, 'root');
INSERT INTO public.events VALUES (1786843977734097055, 1, 1704067208990, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '230e25c1-443f-4c9f-add1-ddaa1ae1a985', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843977734097055, 2, 1704067208993, 'unsent', 'not_sent', 1, 'POST', NULL, NULL, NULL, '230e25c1-443f-4c9f-add1-ddaa1ae1a985', 'Couldn''t connect to server', 'unsent', NULL);
INSERT INTO public.events VALUES (1786843977876510304, 1, 1704067209126, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '58e54a2a-0e82-4de6-9674-c104a4ae94dd', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843977876510304, 2, 1704067209131, 'answered', 'confirmed', 1, 'POST', 201, 1, 'id-1', '58e54a2a-0e82-4de6-9674-c104a4ae94dd', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843978013046149, 1, 1704067209256, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, 'ba950a7e-94b7-4e9a-8209-0e853fb0450c', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978013046149, 2, 1704067209271, 'answered', 'rejected', 1, 'POST', 422, 1, NULL, 'ba950a7e-94b7-4e9a-8209-0e853fb0450c', NULL, 'rejected', NULL);
INSERT INTO public.events VALUES (1786843978191342747, 1, 1704067209426, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, 'ddc9f030-9412-447f-bddf-20c34f88a224', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978191342747, 2, 1704067209450, 'answered', 'rejected', 1, 'POST', 401, 11, NULL, 'ddc9f030-9412-447f-bddf-20c34f88a224', NULL, 'unauthorized', NULL);
INSERT INTO public.events VALUES (1786843978365627725, 1, 1704067209592, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '2a50ea35-fee9-4e62-aa37-efbace62beac', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978365627725, 2, 1704067209606, 'answered', 'confirmed', 1, 'POST', 201, 6, 'id-2', '2a50ea35-fee9-4e62-aa37-efbace62beac', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843978365627725, 3, 1704067209735, 'cancelled', 'compensating', 1, NULL, NULL, NULL, 'id-2', 'a1aa8fdb-7415-4257-a8d7-8d91c03a221b', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978365627725, 4, 1704067209737, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, 'id-2', 'a1aa8fdb-7415-4257-a8d7-8d91c03a221b', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978365627725, 5, 1704067209743, 'answered', 'compensating', 1, 'DELETE', 204, 1, 'id-2', 'a1aa8fdb-7415-4257-a8d7-8d91c03a221b', NULL, 'deleted', NULL);
INSERT INTO public.events VALUES (1786843978365627725, 6, 1704067209743, 'purged', 'compensated', 1, NULL, NULL, NULL, 'id-2', 'a1aa8fdb-7415-4257-a8d7-8d91c03a221b', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978365627725, 7, 1704067209890, 'sent', 'pending', 2, 'POST', NULL, NULL, NULL, '844941ff-d678-4c18-b2f4-a8abfc3ab2ac', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978365627725, 8, 1704067209899, 'answered', 'confirmed', 2, 'POST', 201, 1, 'id-3', '844941ff-d678-4c18-b2f4-a8abfc3ab2ac', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 1, 1704067210020, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, 'b9e4739c-ccf5-47c9-818e-53a955f63287', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 2, 1704067210034, 'answered', 'compensating', 1, 'POST', 500, 11, NULL, 'b9e4739c-ccf5-47c9-818e-53a955f63287', NULL, 'failed', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 3, 1704067210070, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, NULL, 'b9e4739c-ccf5-47c9-818e-53a955f63287', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 4, 1704067210091, 'answered', 'compensating', 1, 'DELETE', 204, 1, NULL, 'b9e4739c-ccf5-47c9-818e-53a955f63287', NULL, 'deleted', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 5, 1704067210091, 'purged', 'compensated', 1, NULL, NULL, NULL, NULL, 'b9e4739c-ccf5-47c9-818e-53a955f63287', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978976786569, 1, 1704067210175, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '421a3640-bd3b-4755-b24d-c98d5532494c', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978976786569, 2, 1704067210186, 'answered', 'compensating', 1, 'POST', 500, 4, NULL, '421a3640-bd3b-4755-b24d-c98d5532494c', NULL, 'failed', NULL);
INSERT INTO public.events VALUES (1786843978976786569, 3, 1704067210215, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, NULL, '421a3640-bd3b-4755-b24d-c98d5532494c', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978976786569, 4, 1704067210239, 'answered', 'compensating', 1, 'DELETE', 400, 1, NULL, '421a3640-bd3b-4755-b24d-c98d5532494c', NULL, 'refused', NULL);
INSERT INTO public.events VALUES (1786843978976786569, 5, 1704067210239, 'stuck', 'stuck', 1, NULL, NULL, NULL, NULL, '421a3640-bd3b-4755-b24d-c98d5532494c', 'The legacy refused the DELETE with a redirect or a 4xx.', NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 1, 1704067210331, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, 'ac2506ac-4914-426c-9804-737769740d38', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 2, 1704067210339, 'answered', 'confirmed', 1, 'POST', 201, 1, 'id-4', 'ac2506ac-4914-426c-9804-737769740d38', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843979140454207, 3, 1704067210499, 'cancelled', 'compensating', 1, NULL, NULL, NULL, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 4, 1704067210502, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 5, 1704067210515, 'answered', 'compensating', 1, 'DELETE', 503, 3, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, 'unknown', NULL);
INSERT INTO public.events VALUES (1786843979466392829, 1, 1704067210642, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '670e101d-4559-4b39-9950-08361eb2306f', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979466392829, 2, 1704067210655, 'answered', 'in_doubt', 1, 'POST', 503, 1, NULL, '670e101d-4559-4b39-9950-08361eb2306f', NULL, 'unknown', NULL);
INSERT INTO public.events VALUES (1786843979634127103, 1, 1704067210802, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '12399b9b-4248-4c0c-8c89-b099fbb98d52', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 6, 1704067210802, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 7, 1704067210823, 'answered', 'compensating', 1, 'DELETE', 503, 0, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, 'unknown', NULL);
INSERT INTO public.events VALUES (1786843979140454207, 8, 1704067211658, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 9, 1704067211698, 'answered', 'compensating', 1, 'DELETE', 503, 12, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, 'unknown', NULL);
INSERT INTO public.events VALUES (1786843979634127103, 2, 1704067212792, 'overdue', 'in_doubt', 1, NULL, NULL, NULL, NULL, '12399b9b-4248-4c0c-8c89-b099fbb98d52', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 10, 1704067213070, 'sent', 'compensating', 1, 'DELETE', NULL, NULL, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843979140454207, 11, 1704067213091, 'answered', 'compensating', 1, 'DELETE', 503, 1, 'id-4', 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', NULL, 'unknown', NULL);
INSERT INTO public.events VALUES (1786843979634127103, 3, 1704067213830, 'answered', 'unclaimed', 1, 'POST', 201, 3013, 'id-5', '12399b9b-4248-4c0c-8c89-b099fbb98d52', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843982850312982, 1, 1704067213869, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '1e125ad1-4a0f-4061-97ff-cb58f845e158', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843982850312982, 2, 1704067213872, 'answered', 'confirmed', 1, 'POST', 201, 1, 'id-6', '1e125ad1-4a0f-4061-97ff-cb58f845e158', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 6, 1704067214027, 'sent', 'pending', 2, 'POST', NULL, NULL, NULL, 'bd4f2eff-58e2-470c-ab0a-9760c04edc8a', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 7, 1704067214031, 'answered', 'compensating', 2, 'POST', 500, 1, NULL, 'bd4f2eff-58e2-470c-ab0a-9760c04edc8a', NULL, 'failed', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 8, 1704067214062, 'sent', 'compensating', 2, 'DELETE', NULL, NULL, NULL, 'bd4f2eff-58e2-470c-ab0a-9760c04edc8a', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 9, 1704067214075, 'answered', 'compensating', 2, 'DELETE', 204, 1, NULL, 'bd4f2eff-58e2-470c-ab0a-9760c04edc8a', NULL, 'deleted', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 10, 1704067214075, 'purged', 'compensated', 2, NULL, NULL, NULL, NULL, 'bd4f2eff-58e2-470c-ab0a-9760c04edc8a', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 11, 1704067214302, 'sent', 'pending', 3, 'POST', NULL, NULL, NULL, 'dd64f7bf-e18f-4bd1-8c81-5031f3929332', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 12, 1704067214310, 'answered', 'compensating', 3, 'POST', 500, 2, NULL, 'dd64f7bf-e18f-4bd1-8c81-5031f3929332', NULL, 'failed', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 13, 1704067214318, 'sent', 'compensating', 3, 'DELETE', NULL, NULL, NULL, 'dd64f7bf-e18f-4bd1-8c81-5031f3929332', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843978814323994, 14, 1704067214327, 'answered', 'compensating', 3, 'DELETE', 204, 0, NULL, 'dd64f7bf-e18f-4bd1-8c81-5031f3929332', NULL, 'deleted', NULL);
INSERT INTO public.events VALUES (1786843978814323994, 15, 1704067214327, 'purged', 'compensated', 3, NULL, NULL, NULL, NULL, 'dd64f7bf-e18f-4bd1-8c81-5031f3929332', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843984494207198, 1, 1704067215437, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '1d428580-19f8-4b4f-88c2-2ed43d37837c', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843984494207198, 2, 1704067215454, 'answered', 'confirmed', 1, 'POST', 201, 12, 'id-7', '1d428580-19f8-4b4f-88c2-2ed43d37837c', NULL, 'created', NULL);
INSERT INTO public.events VALUES (1786843984654958748, 1, 1704067215590, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '3dfb910f-1b6a-4fbe-8bf5-03437830fc96', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843984793019410, 1, 1704067215722, 'accepted', 'queued', 0, NULL, NULL, NULL, NULL, '0af5a8af-e964-4530-affe-238bd2b44e92', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843984793019410, 2, 1704067215783, 'sent', 'pending', 1, 'POST', NULL, NULL, NULL, '0af5a8af-e964-4530-affe-238bd2b44e92', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1786843984793019410, 3, 1704067215791, 'answered', 'queued', 1, 'POST', 429, 1, NULL, '0af5a8af-e964-4530-affe-238bd2b44e92', NULL, 'later', NULL);
INSERT INTO public.facts VALUES ('keys', '\x8cb59191f60c2425562ac3f653080bee99e1fc7233d40e0f8549b73a94be8f5ee3ea2b84f83802ead13083d95bcf0a79dd2a39b21e6db5996e9fc61a80962fa74b96516d9fa8cb7ac7a799197c7b7fa2ce3bc8c1bb8761c5a4f645a499e0377f8f5836149981b7cb');
INSERT INTO public.facts VALUES ('route', '\x316263633262303038313736');
INSERT INTO public.facts VALUES ('tended_at', '\x31373938383937353338373132');
INSERT INTO public.facts VALUES ('timeline', '\x3030303030303031');
INSERT INTO public.facts VALUES ('commits of eb4bcc3e62c33a79', '\x3535');
INSERT INTO public.fences VALUES (1786843977257847288, 'imported', 11781230470084331);
INSERT INTO public.fences VALUES (1786843977734097055, 'not-sent', 7777272305228117985);
INSERT INTO public.fences VALUES (1786843977876510304, 'confirmed', 372670367390841321);
INSERT INTO public.fences VALUES (1786843978013046149, 'rejected', 2096007190571238051);
INSERT INTO public.fences VALUES (1786843978191342747, 'denied', 7070253450858944847);
INSERT INTO public.fences VALUES (1786843978365627725, 'again', 8974404072589033773);
INSERT INTO public.fences VALUES (1786843978976786569, 'stuck', 5015660751462025093);
INSERT INTO public.fences VALUES (1786843979466392829, 'in-doubt', 3194945476433461423);
INSERT INTO public.fences VALUES (1786843979140454207, 'compensating', 48757547652812167);
INSERT INTO public.fences VALUES (1786843979634127103, 'unclaimed', 2355955911872854157);
INSERT INTO public.fences VALUES (1786843982850312982, 'batched', 1173346468780489715);
INSERT INTO public.fences VALUES (1786843978814323994, 'compensated', 6317852876665178793);
INSERT INTO public.fences VALUES (1786843984494207198, 'mended', 7744666428369410053);
INSERT INTO public.fences VALUES (1786843984654958748, 'pending', 8569136226337471335);
INSERT INTO public.fences VALUES (1786843984793019410, 'queued', 1245529136722067543);
INSERT INTO public.known_consumers VALUES ('ba1564d54baca679b8e0');
INSERT INTO public.order_proxy_format VALUES (2);
INSERT INTO public.orders VALUES (1786843977257847288, 1786843977257847288, '', 'IMPORTED', 'global', 'confirmed', NULL, 1, 0, '7', NULL, NULL, 1704067208536, 1704067208536, NULL, NULL, '\x030201080402000000', NULL, NULL, NULL);
INSERT INTO public.orders VALUES (1786843977734097055, 1786843977734097055, 'ba1564d54baca679b8e0', 'NOT-SENT', 'global', 'not_sent', NULL, 0, 1, NULL, NULL, '230e25c1-443f-4c9f-add1-ddaa1ae1a985', 1704067208990, 1704067208993, NULL, NULL, '\x010dee52f985d72cb6a76217dc7a1e4f80030101020203010000', NULL, NULL, NULL);
INSERT INTO public.orders VALUES (1786843977876510304, 1786843977876510304, 'ba1564d54baca679b8e0', 'CONFIRMED', 'global', 'confirmed', NULL, 0, 1, 'id-1', NULL, '58e54a2a-0e82-4de6-9674-c104a4ae94dd', 1704067209126, 1704067209131, NULL, NULL, '\x01116501c5337c06e5248e38719f57a16502210398c45694cec4913991f3f8c9aa7403010102020301080402000000', NULL, '\x20fcef600b6a1f97034ffe5edf50a5b964bea9297b7ae4e9995d82d7ca33cec3e65d72a80d978c551160ba887ab11a4e291a2743c0a0963bf9c6602fc4a79de02603e8f63891d0825a6a9a8a7f16319e4ca8819b5b0a0821787ab0b967368ee923', NULL);
INSERT INTO public.orders VALUES (1786843978013046149, 1786843978013046149, 'ba1564d54baca679b8e0', 'REJECTED', 'global', 'rejected', NULL, 0, 1, NULL, NULL, 'ba950a7e-94b7-4e9a-8209-0e853fb0450c', 1704067209256, 1704067209271, NULL, NULL, '\x011962951caba05ab19be37796ed646ab802b518c4c0d058896933b8a64cb362dbf9030101020203010000', NULL, '\x919d8dae19e97533ba2cd0f247467abdfde2b5d9f158a0263fcefbe562598f8e600125940202457c6c8c3eb705f33fb22a89df6644cfc43b502be5194eecaef5e8b9c98d787f9189ebc8ae4a0f913ecbc942a283a76ed77602399deb41a7f3d49a', NULL);
INSERT INTO public.orders VALUES (1786843978191342747, 1786843978191342747, 'ba1564d54baca679b8e0', 'DENIED', 'global', 'rejected', NULL, 0, 1, NULL, NULL, 'ddc9f030-9412-447f-bddf-20c34f88a224', 1704067209426, 1704067209450, NULL, NULL, '\x01517e7ac5905a8b2b39a29c36e40395d4030101020203010000', NULL, '\xec622b54f048b8118360cbe43ecc244bf9411ed8a8a61267ebba6936c31a768d7a71c79f2a0ecd65529511efa1664d825d0955221cb14a8ca3b1b11989034b8aa860f1d2781a21d1364a36cc46678bd674c4cbb3a9a8b3aa11fb231eeedcaf61db', NULL);
INSERT INTO public.orders VALUES (1786843978365627725, 1786843978365627725, 'ba1564d54baca679b8e0', 'AGAIN', 'global', 'confirmed', NULL, 0, 2, 'id-3', NULL, '844941ff-d678-4c18-b2f4-a8abfc3ab2ac', 1704067209592, 1704067209899, NULL, NULL, '\x0152e3aedf89f48bfc104d323c2fd1d1c3030103020803040401080402000e0469642d320000', NULL, '\x22e5f4f149532432a2dc3f3b03547c4bfc5a3142446f744d9a31d1c313ac29a0e80ec6546f3aa4fe1fcf85fad126d4dbee625235b6b078f978511a6abe8cf8feb6a2fb508824c80791cf0aa3650fd6c3a33c6ed4c663bb1145d87f51b3f845037d', NULL);
INSERT INTO public.orders VALUES (1786843978976786569, 1786843978976786569, 'ba1564d54baca679b8e0', 'STUCK', 'global', 'stuck', 'refused', 0, 1, NULL, NULL, '421a3640-bd3b-4755-b24d-c98d5532494c', 1704067210175, 1704067210239, NULL, NULL, '\x01866e1ff579aa2ac0db14785889b84e9a03010202050301060c31626363326230303831373608010102deb6c7d686e6f7869501000000', '\x315fa8ed391d16d86e95660441787f91074f5c75420fca9cea8e39ebda7dee584c6c895a4f3c09ad6f945ff468a60d7b373d06b569a1ac0e81788d05f96c92af8cdb0d5977249a98fba073d1931dab33c28fd1bc56345b4971833b321dbc801cbe9a5d9fd1a9ac088b2c037678b42dfe24f2cc00f002f48cd697', NULL, NULL);
INSERT INTO public.orders VALUES (1786843979466392829, 1786843979466392829, 'ba1564d54baca679b8e0', 'IN-DOUBT', 'global', 'in_doubt', NULL, 0, 1, NULL, NULL, '670e101d-4559-4b39-9950-08361eb2306f', 1704067210642, 1704067210655, 1, NULL, '\x01ceb7a83fe4d568716200e3d5b69d794603010102020301060c316263633262303038313736070101010380dddb010008010102f3f4edffd7e6e8ae52000000', '\x784b92a9de2c63dd7bace75c1aee849115f341abc1900f67e02f3dbd65838fe3f793a2d0688855e38ac456ca5fff9b96544664e18521407349cd06424fe2ac2f112c4ed617e73a4f5eae8738a58eb7030d80a9a886dd3def680602a9f04fce324648210449abce47d0100c1ddfa3d6d89cb6568d3e11995756c4', NULL, NULL);
INSERT INTO public.orders VALUES (1786843979140454207, 1786843979140454207, 'ba1564d54baca679b8e0', 'COMPENSATING', 'global', 'compensating', NULL, 0, 1, 'id-4', NULL, 'fc279ef4-aaa7-43c5-8e8a-14328ad768ca', 1704067210331, 1704067213091, 1, NULL, '\x01eea7202983ba086baa467d518623e161030105020b03020401060c3162636332623030383137360704010202020380dddb0100010302020380dddb0100010402020380dddb0100010502020380dddb01000804020009020a02010404000000', '\x54a005680ae0e98868dd54107717be9da3e302b785e87ee3820e59ba22b9b1f281477518c360620d97c65e5601c39b4148fb3252ff65250fb9fe0e3157bbfe0adca325d792c757b3bf66', '\xbe8a30c66f0bfb7d387bd83a6a9bae9da89d2d1202c9febd946e4863f9d2876c939ccbb9c1e4a7f1c85f666d87182a01dba22f9d6a8f1ee2544455b88435b3c93008243ff811a27d200a88e68d4c653952089ae4a25c02bcc204db640d23c7c784', NULL);
INSERT INTO public.orders VALUES (1786843979634127103, 1786843979634127103, 'ba1564d54baca679b8e0', 'UNCLAIMED', 'global', 'unclaimed', NULL, 0, 1, 'id-5', NULL, '12399b9b-4248-4c0c-8c89-b099fbb98d52', 1704067210802, 1704067213830, 1, NULL, '\x01cd674adfba80bc1262d4f82f73071cc903010102030301060c3162636332623030383137360801010295c6f0ccc28cc2c1bd010402000000', '\x4ec9021297d71d0b8e70ac690350d45099139729d23a1f58aa9552138e94767e6d8a29f1e05c529ca09c0bc608512e7ad7775da3faddd92b68c996bc4634120b1806c0d8272ba40221f161ee0cd943808f6a260764ed8eafebec30142c1b1db5ea048cece8568d98ca7fa1190e3d602669e1897424cd5ec38e1a', '\x2c57275c2498c450804a813beebad9255cdaf7a58aeca59790c4793610637e5f938a40546b2d69baa84bfff5968a1b01bdc5f81c2b7c741f55fabc49f0d3033c1d2806d0f46fad5d1f4af2d4ec11b740da1b2585546ffd2c515da95ef5f8266eaa', NULL);
INSERT INTO public.orders VALUES (1786843982850312982, 1786843982850312982, 'ba1564d54baca679b8e0', 'BATCHED', 'global', 'confirmed', NULL, 0, 1, 'id-6', 'monday', '1e125ad1-4a0f-4061-97ff-cb58f845e158', 1704067213869, 1704067213872, NULL, NULL, '\x01647f6efb883b6e9143488fb599cd8f4703010102020301080402000000', NULL, '\x61a2b0f48a8d0e5405a99cf72797232bf1de0143a8a28631a5b432f3a85f15c19f64edde415178350267edd30caee3f24bdbc5e3e9357c83c5f29b22012c7c60f993c78c4920f07fad009c2c2dfee802d9a86d4ef642ada1f9d87dcaa26c434693', NULL);
INSERT INTO public.orders VALUES (1786843984793019410, 1786843984793019410, 'ba1564d54baca679b8e0', 'QUEUED', 'global', 'queued', NULL, 0, 1, NULL, NULL, '0af5a8af-e964-4530-affe-238bd2b44e92', 1704067215722, 1704067215791, NULL, 1704067815791, '\x01801118fbff004d4df2005e8ed7e8975e03010102030302060c3162636332623030383137360b030104efb2ed92cc3105eac29d9cb08d01000000', '\x48fe3623db2180fea35fd5558b12adc5b952acec3f32052d8e177ee22750ea8972c0a0d8e6daa56d988e6a0d2f62ae530d1099f82b1411fab072601cf66a98d8cd364db0d26ec5659af3924a46ac16bcf1913fd606181c41028b7a2581b26e8afde3c36c53636a71d01d3513c8f59693eea3fb406266d41e3b1396c87d717cd5bfb3b90f212f74735fcdbd7d145aeee21682df4770d71a0f0eecc9c323daa607e2', NULL, NULL);
INSERT INTO public.orders VALUES (1786843978814323994, 1786843978814323994, 'ba1564d54baca679b8e0', 'COMPENSATED', 'global', 'compensated', NULL, 0, 3, NULL, 'tuesday', 'dd64f7bf-e18f-4bd1-8c81-5031f3929332', 1704067210020, 1704067214327, NULL, NULL, '\x01e8d80745dcde2b1970a45cae4d372250030106020f03060e000000', NULL, NULL, NULL);
INSERT INTO public.orders VALUES (1786843984494207198, 1786843984494207198, 'ba1564d54baca679b8e0', 'MENDED', 'global', 'confirmed', NULL, 0, 1, 'id-7', 'tuesday', '1d428580-19f8-4b4f-88c2-2ed43d37837c', 1704067215437, 1704067215454, NULL, NULL, '\x01eb5207e8952f50dec450268a4b7d738103010102020301080402000000', NULL, '\x97962208d5297547294ba106dceff3258a90da5e251898be67b6ced6a42ae444e33058a66d1f4c0a58f5a7cacf3aeddc6ba5edc32bc0023631cff313c9d6f0a6f4ceaae1f967722c15b751d76ead9d157424563656603c80696e07a06516893747', NULL);
INSERT INTO public.orders VALUES (1786843984654958748, 1786843984654958748, 'ba1564d54baca679b8e0', 'PENDING', 'global', 'pending', NULL, 0, 1, NULL, NULL, '3dfb910f-1b6a-4fbe-8bf5-03437830fc96', 1704067215590, 1704067215590, 1, NULL, '\x013d865f05bb322debec327eae7678e85803010102010301060c316263633262303038313736070101010380dddb0104010008010102d3cdf4b39cdbdda68101000000', '\xcbcc1931e3f0fceae4ec36e68d083888c2e81f085a39eee08fe94573fe3b2042421c289e5d495745585f52122cc8428454ed39428958f43a72cf01765983e21265dc2cbbe325bde0ba422abfb2e2cd98b85c2d15ff573d7e367875b8afd6a7c4e39d68619dd9b93d4956e853ac1b6b7f744fbfbbf7cff895111d', NULL, NULL);
INSERT INTO public.pauses VALUES (1704067215934, 'paused', 'night-desk', 'an upgrade');
INSERT INTO public.pauses VALUES (1704067216000, 'resumed', 'night-desk', NULL);
ALTER TABLE ONLY public.backlogs
    ADD CONSTRAINT backlogs_pkey PRIMARY KEY (consumer);
ALTER TABLE ONLY public.batch_counters
    ADD CONSTRAINT batch_counters_pkey PRIMARY KEY (batch, consumer, state, writer);
ALTER TABLE ONLY public.batch_entries
    ADD CONSTRAINT batch_entries_pkey PRIMARY KEY (batch, consumer, reference);
ALTER TABLE ONLY public.bindings
    ADD CONSTRAINT bindings_pkey PRIMARY KEY (key, consumer);
ALTER TABLE ONLY public.consumer_names
    ADD CONSTRAINT consumer_names_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (consumer);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (order_id, number);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.fences
    ADD CONSTRAINT fences_name_key UNIQUE (name);
ALTER TABLE ONLY public.fences
    ADD CONSTRAINT fences_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.holdups
    ADD CONSTRAINT holdups_pkey PRIMARY KEY (consumer);
ALTER TABLE ONLY public.known_consumers
    ADD CONSTRAINT known_consumers_pkey PRIMARY KEY (consumer);
ALTER TABLE ONLY public.order_proxy_format
    ADD CONSTRAINT order_proxy_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (at, what);
ALTER TABLE ONLY public.stranger_bytes
    ADD CONSTRAINT stranger_bytes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.subscribers
    ADD CONSTRAINT subscribers_pkey PRIMARY KEY (consumer);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (minute, measure, within_ms, writer);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (order_id, id);
CREATE INDEX backlogs_by_kind ON public.backlogs USING btree (stranger, consumer);
CREATE INDEX batch_entries_by_order ON public.batch_entries USING btree (batch, order_id);
CREATE INDEX bindings_by_order ON public.bindings USING btree (order_id);
CREATE INDEX events_by_legacy_id ON public.events USING btree (legacy_id) WHERE ((state = 'compensating'::text) AND (legacy_id IS NOT NULL));
CREATE INDEX orders_active ON public.orders USING btree (fence_id) WHERE (active = 1);
CREATE INDEX orders_awaiting_credential ON public.orders USING btree (consumer, awaits_credential) WHERE (awaits_credential IS NOT NULL);
CREATE INDEX orders_by_batch ON public.orders USING btree (batch, id) WHERE (batch IS NOT NULL);
CREATE INDEX orders_by_consumer ON public.orders USING btree (consumer, id);
CREATE INDEX orders_by_fence ON public.orders USING btree (fence_id, consumer);
CREATE INDEX orders_by_legacy_id ON public.orders USING btree (legacy_id) WHERE (legacy_id IS NOT NULL);
CREATE INDEX orders_by_state ON public.orders USING btree (state, id, trouble, consumer, batch) WHERE ((state <> 'pending'::text) AND (state <> 'confirmed'::text));
CREATE INDEX orders_due ON public.orders USING btree (consumer, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX orders_waiting ON public.orders USING btree (fence_id, scope) WHERE ((state = 'queued'::text) OR (state = 'stuck'::text));
CREATE INDEX webhooks_due ON public.webhooks USING btree (consumer, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX webhooks_failed ON public.webhooks USING btree (order_id, id) WHERE (delivery = 'failed'::text);
CREATE TRIGGER events_are_append_only BEFORE UPDATE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_to_change_events();
