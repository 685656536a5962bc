-- The last few minutes of chat: what a retried request is answered with, and the drafts that wait for a reply.
CREATE TABLE turns (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    user   TEXT NOT NULL,
    token  TEXT NOT NULL,
    at     REAL NOT NULL,
    digest TEXT NOT NULL, -- of the messages that the client sent
    record TEXT NOT NULL, -- the reply, as JSON
    draft  TEXT           -- JSON; NULL once it is answered
) STRICT;
CREATE INDEX turns_of_user ON turns (user, id);
