-- The web page as a chat, the hub as a peer, and the answers to questions.

-- Each session that is written to from the page has a chat of the channel 'web'. This is the default session's.
INSERT INTO chats (id, channel, address, name, is_named, person, crew, session)
SELECT 0, 'web', 'web-page-1', iif(count(*), 'web-page-' || hex(randomblob(4)), 'web-page'), 1, 1, 1, 1
FROM chats WHERE name = 'web-page';

-- The session that a page should show next, as its latest message has named or switched to it.
ALTER TABLE chats ADD COLUMN leads_to INTEGER;
-- json: for a message from the page, what was on its screen.
ALTER TABLE messages ADD COLUMN screen TEXT;

ALTER TABLE questions ADD COLUMN answer TEXT; -- json
ALTER TABLE questions ADD COLUMN answered_by INTEGER REFERENCES people;
ALTER TABLE questions ADD COLUMN answered_in INTEGER REFERENCES chats; -- absent if the hub answered

-- A line of the kind 'command' is a message that wecrew handled itself, and one of the kind 'reply' a delivery.
ALTER TABLE lines ADD COLUMN message INTEGER;
ALTER TABLE lines ADD COLUMN delivery INTEGER;

-- In talks and lines, `other` is 0 for the page and -4294967296 for the hub.
CREATE VIEW chat_peers AS SELECT id, session, iif(channel = 'web', 0, -id) AS other FROM chats;

DROP TRIGGER line_of_request;
DROP TRIGGER line_of_answer;
DROP TRIGGER line_of_question;
DROP VIEW turn_peers;

-- Whom a turn hears from and answers. A receipt stands with the answer that it leads to, as its words are already in
-- the worker's talk.
CREATE VIEW turn_peers AS
SELECT id, session, answer_to, iif(cause ->> 'receipt' NOT NULL, answer_to, coalesce(sender, outside)) AS request_from
FROM (
    SELECT *, coalesce((SELECT giver FROM tasks WHERE id = task AND audience IN ('giver', 'nobody')), outside) AS answer_to
    FROM (
        SELECT *, CASE
            WHEN audience = 'nobody' AND (SELECT kind FROM tasks WHERE id = task) = '"hub"' THEN -4294967296
            -- Before the page had chats, its messages borrowed one of the owner's.
            WHEN audience = 'nobody' AND cause = '"message"' AND task IS NULL THEN 0
            ELSE (SELECT other FROM chat_peers WHERE id = reply_to)
        END AS outside FROM turns
    )
);

CREATE TRIGGER line_of_request AFTER INSERT ON turns BEGIN
    INSERT INTO lines (session, other, kind, turn, at)
    SELECT iif(request_from <= 0, session, min(session, request_from)), iif(request_from <= 0, request_from, max(session, request_from)),
        'request', id, new.created_at FROM turn_peers WHERE id = new.id;
END;
CREATE TRIGGER line_of_answer AFTER UPDATE OF ended_at ON turns WHEN old.ended_at IS NULL AND new.state != 'merged' BEGIN
    INSERT INTO lines (session, other, kind, turn, at)
    SELECT iif(answer_to <= 0, session, min(session, answer_to)), iif(answer_to <= 0, answer_to, max(session, answer_to)),
        'answer', id, new.ended_at FROM turn_peers WHERE id = new.id AND new.ended_at NOT NULL;
END;
CREATE TRIGGER line_of_question AFTER INSERT ON questions WHEN new.session NOT NULL BEGIN
    INSERT INTO lines (session, other, kind, question, at)
    SELECT new.session, coalesce(
        (SELECT answer_to FROM turn_peers WHERE answer_to = -4294967296
            AND id = (SELECT id FROM turns WHERE session = new.session AND state IN ('running', 'asking'))),
        (SELECT other FROM chat_peers WHERE id = new.chat)
    ), 'question', new.id, created_at FROM deliveries WHERE id = new.delivery;
END;
-- A file that a turn sends stands with its answer. Any other that goes to a chat has a line of its own.
CREATE TRIGGER line_of_file AFTER INSERT ON deliveries WHEN new.turn IS NULL AND new.content -> 'file' NOT NULL BEGIN
    INSERT INTO lines (session, other, kind, delivery, at)
    SELECT session, other, 'reply', new.id, new.created_at FROM chat_peers WHERE id = new.chat AND other != 0;
END;

-- What the page and the hub have said so far moves to their own talks, and what was read stays read.
CREATE TEMP TABLE moved AS
SELECT lines.id, lines.session, iif(kind = 'request', request_from, answer_to) AS other, lines.id <= seen_line AS is_seen
FROM lines JOIN turn_peers ON turn_peers.id = turn JOIN talks ON (talks.session, talks.other) = (lines.session, lines.other)
WHERE lines.other < 0 AND iif(kind = 'request', request_from, answer_to) IN (0, -4294967296);
UPDATE lines SET other = moved.other FROM moved WHERE moved.id = lines.id;
INSERT INTO talks (session, other, last_line, seen_line)
SELECT session, other, max(id), max(iif(is_seen, id, 0)) FROM moved GROUP BY session, other;
DELETE FROM talks WHERE NOT EXISTS (SELECT 1 FROM lines WHERE session = talks.session AND other = talks.other);
UPDATE talks SET (lines, last_line) = (SELECT count(*), max(id) FROM lines WHERE session = talks.session AND other = talks.other)
WHERE session IN (SELECT session FROM moved);
DROP TABLE moved;
