// What the console reads of the admin API's answers. openapi/admin.yaml says what the members mean.

type State =
  | "queued"
  | "pending"
  | "in_doubt"
  | "unclaimed"
  | "compensating"
  | "stuck"
  | "confirmed"
  | "rejected"
  | "compensated"
  | "not_sent";

type EventType =
  | "accepted"
  | "sent"
  | "answered"
  | "unanswered"
  | "unsent"
  | "overdue"
  | "closed"
  | "claimed"
  | "lapsed"
  | "cancelled"
  | "purged"
  | "gave_up"
  | "withdrawn"
  | "stuck"
  | "borrowed"
  | "resolved"
  | "imported"
  | "restored"
  | "recovered"
  | "erased";

interface Order {
  resource: string;
  id: string;
  version: string;
  reference: string;
  consumer: string | null;
  state: State;
  phase: "waiting" | "active" | "settled";
  attempts: number;
  legacy_id: string | null;
  batch: string | null;
  created_at: string;
  updated_at: string;
  tombstone: boolean;
  trouble: string | null;
  why: string | null;
  what_to_do: string | null;
  awaits_credential: boolean;
}

interface OrderEvent {
  at: string;
  attempt: number;
  what: EventType;
  meaning: string | null;
  leaves_open: boolean;
  call: "POST" | "GET" | "DELETE" | null;
  call_serial: number | null;
  status: number | null;
  took_ms: number | null;
  state: State;
  legacy_id: string | null;
  request_id: string | null;
  operator: string | null;
  detail: string | null;
  summary: string;
}

type Verdict = "retry" | "gone" | "exists";

interface Timeline extends Order {
  summary: string;
  has_error_texts: boolean;
  objections: Record<Verdict, string | null>;
  open_calls: ("POST" | "DELETE")[];
  purged_ids: string[];
  events: OrderEvent[];
  webhooks: Webhook[];
}

interface Refusal {
  resource: string;
  reference: string;
  consumer: string;
  batch: string | null;
  status: number;
  cause: string;
  detail: string;
  times: number;
  summary: string;
  last_at: string;
}

interface WebhookCounts {
  consumer: string;
  waiting: number;
  failed: number;
}

interface Webhook {
  resource: string;
  id: string;
  at: string;
  reference: string;
  consumer: string;
  type: string;
  delivery: "waiting" | "delivered" | "failed";
  tries: number;
  result: string | null;
  due_at: string | null;
}

interface Page {
  orders: Order[];
  next: string | null;
  previous: string | null;
}

interface Counts {
  at: string;
  since: string | null;
  until: string | null;
  orders: number;
  states: Record<State, number>;
}

interface Batch {
  resource: string;
  batch: string;
  consumer: string;
  started_at: string;
  duration_ms: number;
  orders: number;
  confirmed: number;
  failed: number;
  under_way: number;
  replayed: number;
  states: Record<State, number>;
}

interface BatchFailure {
  resource: string;
  reference: string;
  consumer: string;
  state: State;
  state_now: State | null;
  status: number | null;
  reason: string;
}

interface Outage {
  resource: string;
  call: "POST" | "GET" | "DELETE";
  cause: string;
  failed_calls: number;
  started_at: string;
  last_failure_at: string;
  ended_at: string | null;
  summary: string;
}

interface Latency {
  answers: number;
  max_ms: number | null;
  histogram: { above_ms: number; within_ms: number; answers: number }[];
}

interface Stats {
  orders: number;
  states: Record<State, number>;
  turned_away: number;
  posts: number;
  unanswered_posts: number;
  overdue: number;
  recovered: number;
  purged: number;
  post_latency: Latency;
  suggested_settle_ms: number | null;
  outages: Outage[];
  period_ms: number;
  over_time: { start: string; states: Record<State, number> }[];
}

interface FailingReceiver {
  consumer: string;
  failure: string;
  gone: boolean;
  since: string;
  waiting: number;
}

interface OrderGauges {
  stuck: Record<string, number>;
  active: number;
  backlog: number;
  oldest_active: string | null;
  awaits_import: boolean;
  pause: { since: string; operator: string; reason: string } | null;
}

interface Status {
  now: string;
  operator: string;
  read_only: boolean;
  resources: { name: string; deadline_ms: number; settle_ms: number }[];
  ledger: OrderGauges & {
    resources: (OrderGauges & { name: string })[];
    webhooks_failed: number;
    awaited_credentials: { resource: string; consumer: string; orders: number }[];
    holdups: {
      resource: string;
      consumer: string | null;
      cause: string;
      requests: number;
      last_at: string;
    }[];
    failing_receivers: FailingReceiver[];
    outages: Outage[];
  };
  ledger_writable: boolean;
  jwt_keys_failure: string | null;
  deadline_ms: number;
  settle_ms: number;
}
