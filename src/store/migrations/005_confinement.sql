-- Confined members and groups, and what the relay has counted.

ALTER TABLE members ADD COLUMN trusted INTEGER NOT NULL DEFAULT 0;

-- json: the gaps in confinement that the owner has agreed to for this crew.
ALTER TABLE crews ADD COLUMN tolerated TEXT;

-- In whose home the agent last kept this conversation's history. It is absent before the first start, and for the owner's own.
ALTER TABLE conversations ADD COLUMN runs_as TEXT;
UPDATE conversations SET runs_as = 'owner' WHERE session IN (
    SELECT id FROM sessions WHERE crew != 1 AND crew NOT IN (SELECT crew FROM guests)
);

-- The owner has yet to be told that members and groups are now confined.
ALTER TABLE home ADD COLUMN owes_confinement_notice INTEGER NOT NULL DEFAULT 0;
UPDATE home SET owes_confinement_notice = EXISTS (SELECT 1 FROM members) OR EXISTS (SELECT 1 FROM chats WHERE is_group);

-- A crew's calls through the relay on its latest day of use.
CREATE TABLE relayed (
    crew            INTEGER PRIMARY KEY REFERENCES crews,
    day             INTEGER NOT NULL, -- when that day began
    cost_usd        REAL NOT NULL,
    unpriced_tokens INTEGER NOT NULL,
    tokens          INTEGER NOT NULL -- all of them
) STRICT;
