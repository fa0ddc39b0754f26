-- Checkpoints, what can be undone, and worktrees. Commits are those of the crew's object store in checkpoints/.

-- The first checkpoint of each turn whose last one has yet to be taken.
CREATE TABLE open_checkpoints (
    turn      INTEGER PRIMARY KEY REFERENCES turns,
    crew      INTEGER NOT NULL REFERENCES crews,
    commits   TEXT NOT NULL, -- json
    head      TEXT NOT NULL -- json: of the project's own repository
) STRICT;

-- What a turn or a merge did to the files of a folder.
CREATE TABLE change_sets (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    crew       INTEGER NOT NULL REFERENCES crews,
    folder     TEXT NOT NULL,
    owners     TEXT NOT NULL, -- json
    root       INTEGER REFERENCES turns,
    is_undone  INTEGER NOT NULL,
    began_at   INTEGER NOT NULL,
    ended_at   INTEGER NOT NULL,
    stored_at  INTEGER NOT NULL,
    heads      TEXT NOT NULL, -- json
    commits    TEXT NOT NULL, -- json
    unrecorded TEXT NOT NULL, -- json
    files      TEXT NOT NULL -- json
) STRICT;

CREATE TABLE worktrees (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    crew      INTEGER NOT NULL REFERENCES crews,
    session   INTEGER NOT NULL REFERENCES sessions, -- that it was made for
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL,
    folder    TEXT NOT NULL,
    origin    TEXT NOT NULL,
    came_from TEXT, -- the session's workspace before
    branch    TEXT NOT NULL,
    start     TEXT NOT NULL,
    base      TEXT -- json; absent while it is being made or removed
) STRICT;

-- Undoing, merging and the like, which a session does between its turns.
CREATE TABLE file_jobs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    session      INTEGER NOT NULL REFERENCES sessions,
    person       INTEGER NOT NULL REFERENCES people,
    chat         INTEGER NOT NULL REFERENCES chats,
    action       TEXT NOT NULL, -- json
    task         INTEGER REFERENCES tasks,
    after_turn   INTEGER, -- the turns up to this one go first
    is_begun     INTEGER NOT NULL DEFAULT 0,
    journaled_at INTEGER,
    ended_at     INTEGER,
    unsettled    INTEGER NOT NULL DEFAULT 0, -- its task has yet to hear how it went
    outcome      TEXT, -- what that task's giver is told
    journal      TEXT -- json: the edits that it makes
) STRICT;
CREATE INDEX file_jobs_by_end ON file_jobs (ended_at, session);
CREATE INDEX file_jobs_by_task ON file_jobs (task) WHERE task NOT NULL;
CREATE INDEX file_jobs_unsettled ON file_jobs (id) WHERE unsettled;

-- What a session's agent is told with its next prompt about files that wecrew has changed.
CREATE TABLE file_notes (
    session INTEGER NOT NULL REFERENCES sessions,
    text    TEXT NOT NULL,
    told_in INTEGER REFERENCES turns
) STRICT;
CREATE INDEX file_notes_by_session ON file_notes (session);

-- The worktree set-ups that the owner has confirmed, each for one repository.
CREATE TABLE confirmed_setups (repository TEXT PRIMARY KEY, setup TEXT NOT NULL /* json */) STRICT;

-- Each of its tasks gets a worktree.
ALTER TABLE sessions ADD COLUMN wants_worktree INTEGER NOT NULL DEFAULT 0;
-- The kind of worktree that it is done in.
ALTER TABLE tasks ADD COLUMN worktree TEXT;
CREATE INDEX turns_by_root ON turns (root) WHERE root NOT NULL;
