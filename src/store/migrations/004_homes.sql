-- Homes that are moved or restored, sessions that can be restored, and which files in an outbox are an agent's.

CREATE TABLE home (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    site        TEXT, -- json: where it was last opened
    is_copy     INTEGER NOT NULL DEFAULT 0, -- it is a backup that has not been taken into use yet
    restored_at INTEGER
) STRICT;
INSERT INTO home (id) VALUES (1);

-- The places where the home used to be.
CREATE TABLE old_homes (root TEXT PRIMARY KEY, left_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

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
