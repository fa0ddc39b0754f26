-- Who brought a task's event about, and the task's problem at that time. Both are json.
ALTER TABLE task_events ADD COLUMN decider TEXT;
ALTER TABLE task_events ADD COLUMN setback TEXT;
-- Who closed a ticket by hand (json).
ALTER TABLE tickets ADD COLUMN closer TEXT;

-- Finds the questions that a session asked during a turn.
CREATE INDEX lines_of_questions ON lines (session, at) WHERE question NOT NULL;

-- Every file that a turn changed, if its row in `changes` has only as much as a chat can show.
CREATE TABLE changed_files (
    turn     INTEGER NOT NULL REFERENCES turns,
    path     TEXT NOT NULL,
    is_named INTEGER NOT NULL, -- by one of the turn's calls
    change   TEXT NOT NULL -- json
) STRICT;
CREATE INDEX changed_files_by_turn ON changed_files (turn, path, is_named);
CREATE TRIGGER changes_forgotten AFTER DELETE ON changes BEGIN
    DELETE FROM changed_files WHERE turn = old.turn;
END;
