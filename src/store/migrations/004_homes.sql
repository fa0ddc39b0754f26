-- Homes that are moved or restored, sessions that can be restored, and which files in an outbox are an agent's.

CREATE TABLE home (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    site        TEXT, -- json: where the last daemon found it
    is_copy     INTEGER NOT NULL DEFAULT 0, -- it is a backup that no daemon has taken up yet
    restored_at INTEGER,
    moved_from  TEXT,
    moved_after INTEGER -- the last conversation that had begun by then
) STRICT;
INSERT INTO home (id) VALUES (1);

-- Commands from before a restore have the state 'not_run' until their chat has been told.
CREATE INDEX messages_not_run ON messages (chat) WHERE state = 'not_run';

ALTER TABLE sessions ADD COLUMN removed_by_hand INTEGER NOT NULL DEFAULT 0;

-- What a session's outbox held as its latest turn began.
CREATE TABLE outbox_listings (
    session INTEGER PRIMARY KEY REFERENCES sessions,
    listing TEXT NOT NULL -- json
) STRICT;

-- Files that an agent has written for a chat or the hub, and that are still in the outbox.
CREATE TABLE outbox_files (
    workspace TEXT NOT NULL,
    path      TEXT NOT NULL,
    file      TEXT NOT NULL, -- json
    PRIMARY KEY (workspace, path)
) STRICT;
