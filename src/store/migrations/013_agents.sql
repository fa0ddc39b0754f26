-- The agents of which the owner has been told that approvals do not fully hold for them.
CREATE TABLE gaps_told (agent TEXT PRIMARY KEY) STRICT;
