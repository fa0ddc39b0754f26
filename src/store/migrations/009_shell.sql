-- A shell command that the owner has typed in a chat.
CREATE TABLE shell_runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session    INTEGER NOT NULL REFERENCES sessions,
    folder     TEXT NOT NULL,
    command    TEXT NOT NULL, -- with its secrets masked
    question   INTEGER, -- its approval
    is_stopped INTEGER NOT NULL DEFAULT 0,
    began_at   INTEGER, -- set only if it may write files
    commits    TEXT NOT NULL DEFAULT '[]', -- json: the checkpoint from before it, if there is one
    head       TEXT NOT NULL DEFAULT 'null', -- json: of the project's own repository
    ended_at   INTEGER
) STRICT;
CREATE INDEX shell_runs_by_end ON shell_runs (ended_at);

-- Such a command is judged and undone like an agent's work, but belongs to no turn.
ALTER TABLE approvals ALTER COLUMN turn DROP NOT NULL;
ALTER TABLE change_sets ADD COLUMN command TEXT;
