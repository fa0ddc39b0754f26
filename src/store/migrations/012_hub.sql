-- What a hub task's last attempt has come to: its parsed output, and the runs of its acceptance commands. Both are json.
ALTER TABLE hub_tasks ADD COLUMN result TEXT;
ALTER TABLE hub_tasks ADD COLUMN checks TEXT NOT NULL DEFAULT '[]';
-- Set from the worker's report until the last acceptance command has ended.
ALTER TABLE hub_tasks ADD COLUMN is_checking INTEGER NOT NULL DEFAULT 0;
-- The shell run of the acceptance command that was begun last.
ALTER TABLE hub_tasks ADD COLUMN check_run INTEGER;

-- The session in the WorkBuddy app that stands for a conversation. Its id is stored before the app is asked to make it.
CREATE TABLE workbuddy_sessions (
    conversation INTEGER PRIMARY KEY REFERENCES conversations,
    id           TEXT NOT NULL UNIQUE,
    asked_at     INTEGER, -- when the app was asked to make it, while the answer is not known
    is_made      INTEGER NOT NULL DEFAULT 0,
    wake         TEXT -- json: the last wake, which is stored before it is sent
) STRICT;
