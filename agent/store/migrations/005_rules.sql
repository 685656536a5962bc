-- Where each rule stands, so that a restart neither loses a firing nor repeats one.
CREATE TABLE rule_progress (
    task_id   TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    condition TEXT NOT NULL, -- the trigger as JSON; progress made under another one is void
    armed     INTEGER,       -- NULL before the first reading
    since     REAL,
    fired_at  REAL
) STRICT;

-- Each time Hearth turned a device on or off. These outlive the runs and the one-shot tasks that made them.
CREATE TABLE switchings (
    entity TEXT NOT NULL,
    is_on  INTEGER NOT NULL,
    at     REAL NOT NULL
) STRICT;
CREATE INDEX switchings_of_entity ON switchings (entity, at);
