CREATE TABLE memories (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    kind      TEXT NOT NULL,
    user      TEXT,
    task_id   TEXT, -- no foreign key: a lesson outlives its task
    run_id    TEXT,
    private   INTEGER NOT NULL,
    pool      TEXT NOT NULL DEFAULT 'active',
    pinned    INTEGER NOT NULL,
    suspect   INTEGER, -- NULL until the night's check has seen this version
    version   INTEGER NOT NULL DEFAULT 1,
    count     INTEGER NOT NULL,
    at        REAL NOT NULL,
    last_seen REAL NOT NULL,
    used_at   REAL NOT NULL,
    embed_by  REAL, -- when the embedder is to be woken for it; NULL once it has its vector
    compared  INTEGER NOT NULL DEFAULT 0, -- whether the night's merging has seen this version
    source    TEXT NOT NULL,
    subject   TEXT,
    tags      TEXT NOT NULL,
    text      TEXT NOT NULL,
    data      TEXT NOT NULL,
    evidence  TEXT,
    notable   INTEGER GENERATED ALWAYS AS (
        kind = 'finding' OR (kind = 'summary' AND data ->> 'status' IN ('failed', 'timed_out', 'interrupted'))
    ) STORED
) STRICT;
CREATE INDEX memories_notable ON memories (last_seen) WHERE notable;
CREATE INDEX memories_of_task ON memories (task_id, kind) WHERE task_id IS NOT NULL;
CREATE INDEX memories_of_kind ON memories (kind, last_seen);
CREATE INDEX memories_by_subject ON memories (subject) WHERE subject IS NOT NULL;
CREATE INDEX memories_by_time ON memories (last_seen, at);
CREATE INDEX memories_by_use ON memories (pool, used_at);
CREATE INDEX memories_to_embed ON memories (embed_by) WHERE embed_by IS NOT NULL;

CREATE TABLE memory_tags (
    tag       TEXT NOT NULL,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (tag, memory_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_of_memory ON memory_tags (memory_id);

CREATE TABLE memory_versions (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    version   INTEGER NOT NULL,
    at        REAL NOT NULL,
    reason    TEXT NOT NULL,
    text      TEXT NOT NULL,
    data      TEXT NOT NULL,
    evidence  TEXT,
    PRIMARY KEY (memory_id, version)
) STRICT;

-- Holds terms that store/terms.py has already split and stemmed.
CREATE VIRTUAL TABLE memory_terms USING fts5 (terms, tokenize = 'ascii');
INSERT INTO memory_terms (memory_terms, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE memory_vocabulary USING fts5vocab (memory_terms, 'row');
CREATE TRIGGER memory_terms_follow AFTER DELETE ON memories BEGIN
    DELETE FROM memory_terms WHERE rowid = old.id;
END;

-- Their sqlite-vec index, memory_bits, is made by store/vectors.py once the embedder's width is known.
CREATE TABLE memory_vectors (
    memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    vector    BLOB NOT NULL
) STRICT;

CREATE TABLE summary_queue (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id    TEXT NOT NULL UNIQUE,
    task_id   TEXT NOT NULL,
    memory_id INTEGER REFERENCES memories ON DELETE CASCADE,
    failed    INTEGER NOT NULL,
    queued_at REAL NOT NULL,
    attempts  INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE task_notes (
    task_id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    notes   TEXT NOT NULL
) STRICT;

CREATE TABLE habits (
    task_id TEXT NOT NULL,
    window  TEXT NOT NULL,
    habit   TEXT NOT NULL,
    PRIMARY KEY (task_id, window)
) STRICT;
