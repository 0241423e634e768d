-- +goose Up

-- The catalog: what users configure. Every change to it raises version, which
-- follows the clock so that it is not used again after a restore.
CREATE TABLE tb_catalog (
    singleton       boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    version         bigint NOT NULL,
    mode_changed_at timestamptz NOT NULL
);
INSERT INTO tb_catalog (version, mode_changed_at) VALUES (1, now());

CREATE TABLE tb_carrier_account (
    id                      text COLLATE "C" PRIMARY KEY,
    connector               text NOT NULL,
    base_url                text NOT NULL,
    qps                     double precision NOT NULL,
    batch_size              integer NOT NULL,
    max_concurrent_calls    integer NOT NULL,
    paused                  boolean NOT NULL,
    time_zone               text NOT NULL,
    cycle_start_day         integer NOT NULL,
    daily_quota             bigint NOT NULL,
    monthly_quota           bigint NOT NULL,
    quota_reserve           double precision NOT NULL,
    guard_ms                integer NOT NULL,
    min_command_gap_seconds integer NOT NULL,
    command_settle_seconds  integer NOT NULL,
    maintenance_window      text NOT NULL,
    auto_stop               boolean NOT NULL,
    auto_stop_max_share     double precision NOT NULL,
    created_at              timestamptz NOT NULL,
    sealed_credentials      bytea NOT NULL DEFAULT '',
    credentials_version     bigint NOT NULL DEFAULT 0,
    -- Tells this account's data in Redis from that of a namesake.
    epoch                   text NOT NULL DEFAULT gen_random_uuid(),
    deleting                boolean NOT NULL DEFAULT false
);

CREATE TABLE tb_carrier_polling_param (
    account        text COLLATE "C" PRIMARY KEY REFERENCES tb_carrier_account ON DELETE CASCADE,
    execution_cap  integer NOT NULL DEFAULT 0,
    max_in_flight  integer NOT NULL DEFAULT 0,
    priority_share double precision NOT NULL DEFAULT 0.5
);

CREATE TABLE tb_polling_config (
    id                         serial PRIMARY KEY,
    name                       text,
    priority                   integer,
    card_condition             text,
    account                    text COLLATE "C",
    category                   text,
    card_status_check_interval integer,
    carddata_check_interval    integer,
    realname_check_interval    integer,
    package_check_interval     integer,
    protect_check_interval     integer,
    disabled                   boolean,
    created_at                 timestamptz NOT NULL DEFAULT now()
);
INSERT INTO tb_polling_config (name, priority, card_status_check_interval, carddata_check_interval, disabled)
VALUES ('default', 1000000, 21600, 21600, false);

CREATE TABLE tb_polling_check_scene (
    scene                 text COLLATE "C" PRIMARY KEY,
    checks                text[] NOT NULL,
    confirm_delay_seconds integer NOT NULL,
    cooldown_seconds      integer NOT NULL,
    description           text NOT NULL,
    disabled              boolean NOT NULL DEFAULT false,
    preset                boolean NOT NULL DEFAULT true
);
INSERT INTO tb_polling_check_scene VALUES
    ('order_paid', '{CHECK_TYPE_CARD_STATUS,CHECK_TYPE_CARDDATA}', 180, 0, 'An order was paid'),
    ('package_activated', '{CHECK_TYPE_CARD_STATUS,CHECK_TYPE_CARDDATA}', 180, 0, 'A package was activated'),
    ('auto_renewal', '{CHECK_TYPE_CARD_STATUS,CHECK_TYPE_CARDDATA}', 180, 0, 'A package was renewed'),
    ('stop_resume_succeeded', '{CHECK_TYPE_CARD_STATUS}', 180, 0, 'A stop or resume was confirmed'),
    ('device_operation', '{CHECK_TYPE_CARD_STATUS}', 180, 0, 'A device was operated'),
    ('asset_detail', '{CHECK_TYPE_CARD_STATUS,CHECK_TYPE_CARDDATA}', 0, 60, 'Someone opened the card''s page'),
    ('realtime_status', '{CHECK_TYPE_CARD_STATUS,CHECK_TYPE_CARDDATA}', 0, 60, 'Someone asked for the live status'),
    ('realname_link', '{CHECK_TYPE_REALNAME}', 180, 60, 'A real-name link was opened'),
    ('manual', '{CHECK_TYPE_CARD_STATUS,CHECK_TYPE_CARDDATA,CHECK_TYPE_REALNAME,CHECK_TYPE_PACKAGE}', 0, 0, 'An operator asked');

CREATE TABLE tb_system_config (
    key        text COLLATE "C" PRIMARY KEY,
    value      text NOT NULL,
    updated_at timestamptz NOT NULL
);

-- Whatever writes an account's cards, commands or alerts first locks its row
-- here. So revisions follow commit order.
CREATE TABLE tb_account_feed (
    account         text COLLATE "C" PRIMARY KEY REFERENCES tb_carrier_account ON DELETE CASCADE,
    revision        bigint NOT NULL DEFAULT 0,
    -- Tombstones up to this revision are gone.
    pruned_revision bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

-- What control has done with an account's data in Redis.
CREATE TABLE tb_account_progress (
    account               text COLLATE "C" PRIMARY KEY REFERENCES tb_carrier_account ON DELETE CASCADE,
    -- Raised before Redis hears of a revision. A Redis past it follows another history.
    fed_revision          bigint NOT NULL DEFAULT 0,
    checkpointed_at       timestamptz NOT NULL DEFAULT now(),
    checkpoint_started_at timestamptz,
    checkpoint_cursor     bigint NOT NULL DEFAULT 0,
    -- The quotas' counts at spent_at, for a Redis that loses its own.
    spent_at              timestamptz,
    day_start             timestamptz NOT NULL DEFAULT 'epoch',
    day_spent             bigint NOT NULL DEFAULT 0,
    month_start           timestamptz NOT NULL DEFAULT 'epoch',
    month_spent           bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

-- A value that was never read is NULL.
CREATE TABLE tb_iot_card (
    iccid                   text COLLATE "C" PRIMARY KEY,
    account                 text COLLATE "C" NOT NULL,
    msisdn                  text COLLATE "C" NOT NULL DEFAULT '',
    category                text COLLATE "C" NOT NULL DEFAULT '',
    polling_disabled        boolean NOT NULL DEFAULT false,
    usage_limit_bytes       bigint NOT NULL DEFAULT 0,
    revision                bigint NOT NULL,
    born_revision           bigint NOT NULL,
    -- Held back until its previous account has let go of it.
    arriving                boolean NOT NULL DEFAULT false,
    created_at              timestamptz NOT NULL,

    status                  text,
    used_bytes              bigint,
    usage_as_of             timestamptz,
    cycle_start             timestamptz,
    realname                boolean,
    package_name            text,
    package_total_bytes     bigint,
    package_remaining_bytes bigint,
    package_expires_at      timestamptz,

    card_status_checked_at  timestamptz,
    card_status_read_at     timestamptz,
    carddata_checked_at     timestamptz,
    carddata_read_at        timestamptz,
    realname_checked_at     timestamptz,
    realname_read_at        timestamptz,
    package_checked_at      timestamptz,
    package_read_at         timestamptz,
    protect_checked_at      timestamptz,
    protect_read_at         timestamptz,
    failures                jsonb,
    -- A bit for each check that has an alert.
    alerting                smallint NOT NULL DEFAULT 0,

    open_command_id         text COLLATE "C" NOT NULL DEFAULT '',
    control                 jsonb,

    -- The highest usage level announced for this cycle and limit.
    usage_level             smallint NOT NULL DEFAULT 0,
    -- For this cycle and limit: 0 armed, 1 acted, 2 overruled by a user.
    auto_stop               smallint NOT NULL DEFAULT 0,
    auto_resume_at          timestamptz
) WITH (fillfactor = 70); -- Room for readings to be updated in place, without touching the indexes.
CREATE INDEX ON tb_iot_card (account, revision);
CREATE INDEX ON tb_iot_card (account, iccid);
CREATE INDEX ON tb_iot_card (status, iccid) WHERE status <> 'active';
CREATE INDEX ON tb_iot_card (category, iccid) WHERE category <> '';
CREATE INDEX ON tb_iot_card (msisdn) WHERE msisdn <> '';
CREATE INDEX ON tb_iot_card (iccid) WHERE arriving;
CREATE INDEX ON tb_iot_card (account) WHERE usage_level = 2 AND auto_stop = 0;
CREATE INDEX ON tb_iot_card (auto_resume_at) WHERE auto_resume_at IS NOT NULL;

CREATE TABLE tb_card_tombstone (
    iccid      text COLLATE "C",
    account    text COLLATE "C",
    revision   bigint NOT NULL,
    deleted_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (iccid, account)
);
CREATE INDEX ON tb_card_tombstone (account, revision);
CREATE INDEX ON tb_card_tombstone (deleted_at);

-- Cards that every polling config treats alike, counted as they change.
CREATE TABLE tb_card_count (
    account          text COLLATE "C" REFERENCES tb_carrier_account ON DELETE CASCADE,
    category         text COLLATE "C",
    status           smallint,
    -- 0 unknown, 1 not verified, 2 verified.
    realname         smallint,
    polling_disabled boolean,
    cards            bigint NOT NULL,
    PRIMARY KEY (account, category, status, realname, polling_disabled)
) WITH (fillfactor = 30);

CREATE TABLE tb_card_command (
    id          text COLLATE "C" PRIMARY KEY,
    iccid       text COLLATE "C" NOT NULL,
    account     text COLLATE "C" NOT NULL,
    action      text NOT NULL,
    state       text NOT NULL,
    reason      text NOT NULL,
    request_id  text NOT NULL,
    job_id      text COLLATE "C" NOT NULL,
    automatic   boolean NOT NULL,
    sends       integer NOT NULL,
    error       text NOT NULL,
    decided_at  timestamptz NOT NULL,
    deadline    timestamptz NOT NULL,
    created_at  timestamptz NOT NULL,
    finished_at timestamptz
);
CREATE INDEX ON tb_card_command (iccid, id);
CREATE INDEX ON tb_card_command (account, id);
CREATE INDEX ON tb_card_command (state, id);
CREATE INDEX ON tb_card_command (job_id, id) WHERE job_id <> '';
CREATE INDEX ON tb_card_command (deadline) WHERE finished_at IS NULL;
CREATE INDEX ON tb_card_command (created_at) WHERE finished_at IS NULL;
CREATE INDEX ON tb_card_command (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX ON tb_card_command (account, created_at) WHERE automatic;

CREATE TABLE tb_job (
    id          text COLLATE "C" PRIMARY KEY,
    kind        text NOT NULL,
    state       text NOT NULL,
    checks      text[] NOT NULL,
    action      text NOT NULL,
    reason      text NOT NULL,
    total       bigint NOT NULL,
    succeeded   bigint NOT NULL,
    failed      bigint NOT NULL,
    skipped     bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    finished_at timestamptz,
    request_id  text UNIQUE,
    decided_at  timestamptz,
    deadline    timestamptz,
    accounts    text[] NOT NULL DEFAULT '{}'
);
CREATE INDEX ON tb_job (id) WHERE finished_at IS NULL;

-- A job's cards that have no command yet, or whose checks have yet to run.
CREATE TABLE tb_job_item (
    job_id       text COLLATE "C",
    account      text COLLATE "C",
    iccid        text COLLATE "C",
    requested_at timestamptz,
    PRIMARY KEY (job_id, account, iccid)
);
CREATE INDEX ON tb_job_item (job_id, account) WHERE requested_at IS NOT NULL;

-- A transaction locks the head to number its events, and holds it until it
-- commits. So ids follow commit order, and a reader's cursor skips none. Ids are
-- microsecond times, so none is used again after a restore.
CREATE TABLE tb_event_head (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    last_id   bigint NOT NULL,
    -- Events up to this one are gone.
    pruned_id bigint NOT NULL
) WITH (fillfactor = 10);
INSERT INTO tb_event_head (last_id, pruned_id) SELECT id, id FROM (SELECT (extract(epoch FROM now()) * 1e6)::bigint AS id) AS start;

CREATE TABLE tb_event (
    id      bigint PRIMARY KEY,
    type    smallint NOT NULL,
    account text COLLATE "C" NOT NULL,
    iccid   text COLLATE "C" NOT NULL,
    -- A simpoll.v1.Event, without the fields above.
    body    bytea NOT NULL
);
CREATE INDEX ON tb_event (iccid, id);
CREATE INDEX ON tb_event (account, id);
CREATE INDEX ON tb_event (type, id);

CREATE TABLE tb_polling_failure_alert (
    id                   bigserial PRIMARY KEY,
    kind                 text NOT NULL,
    account              text COLLATE "C" NOT NULL,
    -- Empty for an account's alert.
    iccid                text COLLATE "C" NOT NULL,
    "check"              text NOT NULL,
    state                text NOT NULL,
    consecutive_failures integer NOT NULL,
    last_error           text NOT NULL,
    note                 text NOT NULL,
    opened_at            timestamptz NOT NULL,
    handled_at           timestamptz,
    recovered_at         timestamptz
);
CREATE INDEX ON tb_polling_failure_alert (iccid, id);
CREATE INDEX ON tb_polling_failure_alert (account, id);
CREATE INDEX ON tb_polling_failure_alert (state, id);
CREATE INDEX ON tb_polling_failure_alert ("check", id);
CREATE INDEX ON tb_polling_failure_alert (recovered_at) WHERE recovered_at IS NOT NULL;
CREATE UNIQUE INDEX ON tb_polling_failure_alert (account, kind) WHERE iccid = '' AND recovered_at IS NULL;

-- The alerts that have not recovered, counted as they change.
CREATE TABLE tb_alert_count (
    account text COLLATE "C",
    "check" text,
    error   text,
    open    bigint NOT NULL,
    handled bigint NOT NULL,
    PRIMARY KEY (account, "check", error)
);

-- +goose StatementBegin
CREATE FUNCTION count_alerts() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    -- Card numbers and ports are masked, so that like errors count together.
    INSERT INTO tb_alert_count AS c
    SELECT account, "check", regexp_replace(last_error, '\w*\d{10,}\w*|(?<=:)\d{4,5}\M', '#', 'g'),
           sign * count(*) FILTER (WHERE state = 'ALERT_STATE_OPEN'),
           sign * count(*) FILTER (WHERE state = 'ALERT_STATE_HANDLED')
    FROM alerts WHERE recovered_at IS NULL GROUP BY 1, 2, 3
    ON CONFLICT (account, "check", error) DO UPDATE SET open = c.open + excluded.open, handled = c.handled + excluded.handled;
    DELETE FROM tb_alert_count WHERE account IN (SELECT account FROM alerts) AND open = 0 AND handled = 0;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_inserted AFTER INSERT ON tb_polling_failure_alert
    REFERENCING NEW TABLE AS alerts EXECUTE FUNCTION count_alerts('1');
CREATE TRIGGER count_updated AFTER UPDATE ON tb_polling_failure_alert
    REFERENCING NEW TABLE AS alerts EXECUTE FUNCTION count_alerts('1');
CREATE TRIGGER uncount_updated AFTER UPDATE ON tb_polling_failure_alert
    REFERENCING OLD TABLE AS alerts EXECUTE FUNCTION count_alerts('-1');

-- A file on its way in. Once it is accepted, any replica may finish it.
CREATE TABLE tb_card_import (
    id             bigserial PRIMARY KEY,
    state          text NOT NULL DEFAULT 'staging' CHECK (state IN ('staging', 'accepted', 'stored', 'over')),
    account        text NOT NULL,
    allow_move     boolean NOT NULL,
    -- The cards up to this ICCID are in tb_iot_card.
    stored_through text COLLATE "C" NOT NULL DEFAULT '',
    created        integer NOT NULL DEFAULT 0,
    updated        integer NOT NULL DEFAULT 0,
    -- The rows that were good when the file was accepted, and bad when their turn came.
    faults         jsonb NOT NULL DEFAULT '{}',
    touched_at     timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tb_card_import_row (
    import_id bigint,
    iccid     text COLLATE "C",
    number    integer,
    -- The row's other values, by field.
    cells     json NOT NULL,
    PRIMARY KEY (import_id, iccid, number)
);

CREATE TABLE tb_webhook (
    id                   serial PRIMARY KEY,
    url                  text NOT NULL,
    types                text[] NOT NULL,
    account              text NOT NULL,
    disabled             boolean NOT NULL,
    created_at           timestamptz NOT NULL DEFAULT now(),
    sealed_secret        bytea NOT NULL DEFAULT '',
    -- Raised by each update.
    version              bigint NOT NULL DEFAULT 0,

    delivered_through    bigint NOT NULL DEFAULT 0,
    consecutive_failures integer NOT NULL DEFAULT 0,
    -- A failure ends with the next success. A gap in the events stays on show.
    failure              text NOT NULL DEFAULT '',
    gap                  text NOT NULL DEFAULT '',
    last_error           text GENERATED ALWAYS AS (btrim(gap || '; ' || failure, '; ')) STORED,
    -- The replica that delivers.
    holder               text NOT NULL DEFAULT '',
    held_until           timestamptz NOT NULL DEFAULT 'epoch'
) WITH (fillfactor = 20);

-- A day of each account's stats. The first three numbers are per second.
CREATE TABLE tb_account_sample (
    account         text COLLATE "C",
    at              timestamptz,
    calls           real NOT NULL,
    errors          real NOT NULL,
    throttled       real NOT NULL,
    due             bigint NOT NULL,
    overdue_seconds real NOT NULL,
    PRIMARY KEY (account, at)
);
CREATE INDEX ON tb_account_sample (at);

-- Part of the catalog.
CREATE TABLE tb_api_token (
    id         serial PRIMARY KEY,
    name       text NOT NULL,
    role       text NOT NULL,
    accounts   text[] NOT NULL,
    expires_at timestamptz,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz,
    -- The secret's SHA-256.
    digest     bytea NOT NULL DEFAULT ''
);

CREATE TABLE tb_audit_entry (
    id      bigserial PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    actor   text COLLATE "C" NOT NULL,
    method  text COLLATE "C" NOT NULL,
    target  text COLLATE "C" NOT NULL,
    reason  text NOT NULL,
    request text NOT NULL
);
CREATE INDEX ON tb_audit_entry (at);
CREATE INDEX ON tb_audit_entry USING hash (target);

-- The oldest release that can use this schema. A migration that is more than an addition raises it.
CREATE TABLE tb_compatibility (
    singleton      boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    oldest_release text NOT NULL
);
INSERT INTO tb_compatibility (oldest_release) VALUES ('v0.1.0');
