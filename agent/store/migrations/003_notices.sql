CREATE TABLE notices (
    id       INTEGER PRIMARY KEY,
    at       REAL NOT NULL,
    kind     TEXT NOT NULL,
    text     TEXT NOT NULL,
    task_id  TEXT,                       -- no foreign key: a notice may outlive its task
    run_id   TEXT,
    channel  TEXT,                       -- NULL for the default channels
    urgent   INTEGER NOT NULL,
    state    TEXT NOT NULL,
    seen     INTEGER NOT NULL DEFAULT 0, -- shown in a chat
    attempts INTEGER NOT NULL DEFAULT 0,
    retry_at REAL,
    sent_to  TEXT NOT NULL DEFAULT '[]', -- the channels that have it, so that a retry repeats none
    error    TEXT
) STRICT;
CREATE INDEX notices_pending ON notices (retry_at) WHERE state = 'pending';
CREATE INDEX notices_of_recovery ON notices (task_id, at) WHERE kind = 'recovery';
CREATE INDEX notices_unseen ON notices (id) WHERE NOT seen AND state NOT IN ('sent', 'noted');

-- Only the latest run of a task is worth a ping.
CREATE TABLE pings (
    task_id   TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    run_id    TEXT NOT NULL,
    url       TEXT NOT NULL,
    succeeded INTEGER NOT NULL,
    at        REAL NOT NULL
) STRICT;

-- What is wrong now. A row goes when its trouble ends.
CREATE TABLE troubles (
    key        TEXT PRIMARY KEY,
    task_id    TEXT REFERENCES tasks ON DELETE CASCADE,
    stage      TEXT NOT NULL,
    text       TEXT NOT NULL,
    signatures TEXT NOT NULL,
    failures   INTEGER NOT NULL,
    since      REAL NOT NULL,
    last_at    REAL NOT NULL,
    told_at    REAL NOT NULL
) STRICT;
