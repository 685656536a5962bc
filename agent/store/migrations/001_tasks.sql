-- Times are Unix seconds throughout.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE tasks (
    id           TEXT PRIMARY KEY,
    spec         TEXT NOT NULL, -- a TaskSpec as JSON
    status       TEXT GENERATED ALWAYS AS (spec ->> 'status') STORED,
    trigger_type TEXT GENERATED ALWAYS AS (spec ->> '$.trigger.type') STORED,
    revision     INTEGER NOT NULL,
    created_at   REAL NOT NULL,
    next_run_at  REAL,
    ended_at     REAL,
    action_state TEXT NOT NULL DEFAULT '{}'
) STRICT;
CREATE INDEX tasks_due ON tasks (next_run_at) WHERE next_run_at IS NOT NULL;

CREATE TABLE revisions (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id  TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    batch    TEXT NOT NULL, -- changes made together are undone together
    user     TEXT NOT NULL,
    at       REAL NOT NULL,
    before   TEXT,          -- NULL when the task was created
    after    TEXT NOT NULL,
    undoable INTEGER NOT NULL
) STRICT;
CREATE INDEX revisions_of_task ON revisions (task_id);

CREATE TABLE runs (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    task_id     TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    status      TEXT NOT NULL,
    cause       TEXT NOT NULL,
    lane        TEXT NOT NULL DEFAULT 'job',
    due_at      REAL NOT NULL,
    late        INTEGER NOT NULL,
    attempt     INTEGER NOT NULL,
    started_at  REAL,
    finished_at REAL,
    exit_code   INTEGER,
    uneventful  INTEGER NOT NULL DEFAULT 0,
    result      TEXT NOT NULL DEFAULT '',
    metrics     TEXT NOT NULL DEFAULT '{}',
    summary     TEXT,
    output      TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX runs_of_task ON runs (task_id, seq);
CREATE INDEX runs_by_end ON runs (finished_at);
CREATE INDEX runs_open ON runs (lane, due_at) WHERE finished_at IS NULL;
CREATE INDEX runs_open_of_task ON runs (task_id) WHERE finished_at IS NULL;

CREATE TABLE traces (
    id      TEXT PRIMARY KEY, -- a run's id, or a turn's
    kind    TEXT NOT NULL,
    task_id TEXT REFERENCES tasks ON DELETE CASCADE,
    at      REAL NOT NULL,
    events  TEXT NOT NULL
) STRICT;
CREATE INDEX traces_by_age ON traces (at);
CREATE INDEX traces_of_task ON traces (task_id);

CREATE TABLE tokens (
    name       TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    role       TEXT NOT NULL,
    user       TEXT NOT NULL,
    task_id    TEXT REFERENCES tasks ON DELETE CASCADE,
    created_at REAL NOT NULL
) STRICT;
