-- Limits on what turns and schedules spend.

-- Model calls whose usage the agent has not reported. Budgets count a guess for each, until a report comes.
ALTER TABLE turns ADD COLUMN unreported_calls INTEGER NOT NULL DEFAULT 0;
CREATE INDEX turns_unreported ON turns (conversation) WHERE unreported_calls > 0;

-- The highest mark of its daily budget that a crew has been warned of, and when.
ALTER TABLE crews ADD COLUMN warned_usd REAL NOT NULL DEFAULT 0;
ALTER TABLE crews ADD COLUMN warned_at INTEGER NOT NULL DEFAULT 0;
