-- Named providers, and turns that a provider's failure has interrupted.

-- The provider that the session is on. It is absent for the agent's own.
ALTER TABLE sessions ADD COLUMN provider TEXT;
-- json: the model and effort that it had on the agent's own provider, while it is on another.
ALTER TABLE sessions ADD COLUMN own_setting TEXT;

-- The provider on which its agent was last started.
ALTER TABLE conversations ADD COLUMN provider TEXT;
-- The model to go back to, once it has been on a provider. Agents resume with the model that they used last.
ALTER TABLE conversations ADD COLUMN own_model TEXT;
-- The conversation of which it is still owed a brief.
ALTER TABLE conversations ADD COLUMN follows INTEGER REFERENCES conversations;

CREATE TABLE interruptions (
    turn    INTEGER PRIMARY KEY REFERENCES turns,
    session INTEGER NOT NULL REFERENCES sessions,
    held    TEXT NOT NULL, -- json: the turns that were queued behind it
    due_at  INTEGER, -- when it carries on by itself
    tries   INTEGER NOT NULL -- how often it has done so
) STRICT;
