-- Times are Unix milliseconds. Columns marked "json" hold a type of src/model.

CREATE TABLE crews (id INTEGER PRIMARY KEY AUTOINCREMENT) STRICT;

CREATE TABLE guests (crew INTEGER PRIMARY KEY REFERENCES crews, may_run_unconfined INTEGER NOT NULL) STRICT;

CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, role TEXT NOT NULL, wecom_user TEXT UNIQUE) STRICT;

-- Who is heard in which WeCom chat, besides the owner. The chat may not exist yet.
CREATE TABLE members (
    address  TEXT NOT NULL,
    person   INTEGER NOT NULL REFERENCES people,
    approves INTEGER NOT NULL,
    PRIMARY KEY (address, person)
) STRICT, WITHOUT ROWID;

CREATE TABLE channels (kind TEXT PRIMARY KEY, heard_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    crew        INTEGER NOT NULL REFERENCES crews,
    name        TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    other_name  TEXT, -- folded: the one that it had before, or that was asked for and taken
    description TEXT NOT NULL DEFAULT '',
    kind        TEXT NOT NULL DEFAULT 'named',
    parent      INTEGER REFERENCES sessions,
    ticket      INTEGER REFERENCES tickets, -- that it was made for
    born        INTEGER NOT NULL DEFAULT 0, -- its first revision
    revision    INTEGER NOT NULL DEFAULT 0, -- rises over all sessions with each change that the crew should hear of
    workspace   TEXT,
    agent       TEXT,
    setting     TEXT, -- json
    in_pane     INTEGER, -- absent: as the settings say
    window_ends INTEGER, -- of "allow for a while"
    messages    INTEGER NOT NULL DEFAULT 0,
    active_at   INTEGER NOT NULL DEFAULT 0,
    removed_at  INTEGER
) STRICT;
CREATE UNIQUE INDEX sessions_by_name ON sessions (crew, folded_name) WHERE removed_at IS NULL;

CREATE INDEX sessions_by_other_name ON sessions (other_name) WHERE other_name NOT NULL AND removed_at IS NULL;
CREATE INDEX sessions_by_activity ON sessions (crew, active_at DESC) WHERE removed_at IS NULL AND kind != 'errand';
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_errands ON sessions (id) WHERE kind = 'errand' AND removed_at IS NULL;
CREATE TRIGGER session_born AFTER INSERT ON sessions BEGIN
    UPDATE sessions SET (born, revision) = (SELECT max(revision) + 1, max(revision) + 1 FROM sessions) WHERE id = new.id;
END;
CREATE TRIGGER session_changed AFTER UPDATE OF name, description, workspace, removed_at ON sessions BEGIN
    UPDATE sessions SET revision = (SELECT max(revision) + 1 FROM sessions) WHERE id = new.id;
END;

CREATE TABLE conversations (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session    INTEGER NOT NULL REFERENCES sessions,
    workspace  TEXT NOT NULL,
    agent      TEXT,
    lineage    TEXT, -- json
    state      TEXT, -- json
    state_at   INTEGER,
    brief      TEXT, -- from the conversation that it took over from
    heard      INTEGER NOT NULL DEFAULT 0, -- the revision of the crew that it was last told of
    created_at INTEGER NOT NULL,
    ended_at   INTEGER
) STRICT;
CREATE UNIQUE INDEX conversations_open ON conversations (session, workspace) WHERE ended_at IS NULL;

CREATE TABLE chats (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    channel      TEXT NOT NULL,
    address      TEXT NOT NULL,
    name         TEXT NOT NULL UNIQUE COLLATE NOCASE,
    is_named     INTEGER NOT NULL DEFAULT 0,
    is_default   INTEGER NOT NULL DEFAULT 0,
    person       INTEGER NOT NULL REFERENCES people,
    crew         INTEGER NOT NULL REFERENCES crews,
    session      INTEGER NOT NULL REFERENCES sessions,
    is_group     INTEGER NOT NULL DEFAULT 0,
    verbosity    TEXT NOT NULL DEFAULT 'brief',
    steward       INTEGER REFERENCES sessions,
    steward_tier  TEXT NOT NULL DEFAULT 'light',
    steward_calls INTEGER NOT NULL DEFAULT 4,
    top_only     INTEGER NOT NULL DEFAULT 1,
    reply_token  TEXT,
    skill_text   TEXT, -- the last message that a local skill took
    declined     INTEGER REFERENCES sessions, -- the last session that the person would not switch to
    declined_at  INTEGER,
    -- The allowance.
    epoch        INTEGER NOT NULL DEFAULT 0,
    opened_at    INTEGER,
    used         INTEGER NOT NULL DEFAULT 0,
    refused      INTEGER NOT NULL DEFAULT 0,
    told_of_more INTEGER NOT NULL DEFAULT 0,
    noted_epoch  INTEGER, -- in which the owner was told, in another chat, that this one is holding
    last_sent_at INTEGER,
    learned_cap  INTEGER,
    learned_at   INTEGER,
    UNIQUE (channel, address)
) STRICT;

CREATE INDEX chats_by_steward ON chats (steward) WHERE steward NOT NULL;

CREATE TABLE bindings (
    chat         INTEGER PRIMARY KEY REFERENCES chats,
    bot_id       TEXT NOT NULL,
    token        TEXT NOT NULL,
    base_url     TEXT,
    cursor       TEXT NOT NULL DEFAULT '',
    expired      INTEGER NOT NULL DEFAULT 0,
    last_poll_at INTEGER
) STRICT;

-- A poll's raw answer, until its messages are stored.
CREATE TABLE batches (
    id          INTEGER PRIMARY KEY,
    chat        INTEGER NOT NULL REFERENCES chats,
    body        BLOB NOT NULL,
    received_at INTEGER NOT NULL,
    attempts    INTEGER NOT NULL DEFAULT 1,
    set_aside   INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE messages (
    id          INTEGER PRIMARY KEY,
    chat        INTEGER NOT NULL REFERENCES chats,
    external_id TEXT,
    speaker     INTEGER REFERENCES people, -- null: the chat's own person
    written_at  INTEGER NOT NULL,
    text        TEXT NOT NULL,
    quote       TEXT, -- json
    unreadable  TEXT,
    state       TEXT NOT NULL DEFAULT 'new', -- new, started, cut_off, done, set_aside
    attempts    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (chat, external_id)
) STRICT;
CREATE INDEX messages_open ON messages (chat, id) WHERE state IN ('new', 'started', 'cut_off');

CREATE TABLE attachments (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    message     INTEGER NOT NULL REFERENCES messages,
    chat        INTEGER NOT NULL REFERENCES chats,
    remote      TEXT NOT NULL, -- json
    state       TEXT NOT NULL DEFAULT 'pending', -- pending, saved, failed
    path        TEXT,
    size        INTEGER,
    claimed     INTEGER NOT NULL DEFAULT 0,
    is_clip     INTEGER NOT NULL DEFAULT 0, -- it is in the chat's media inbox
    received_at INTEGER NOT NULL,
    used_at     INTEGER NOT NULL
) STRICT;
CREATE INDEX attachments_by_message ON attachments (message);
CREATE INDEX attachments_by_path ON attachments (path);
CREATE INDEX attachments_unclaimed ON attachments (chat) WHERE claimed = 0 AND state != 'failed';
CREATE INDEX attachments_clips ON attachments (chat) WHERE is_clip = 1;

CREATE TABLE media_jobs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    chat    INTEGER NOT NULL REFERENCES chats,
    request TEXT NOT NULL, -- json
    state   TEXT NOT NULL DEFAULT 'queued' -- queued, running, done
) STRICT;

CREATE TABLE turns (
    id           INTEGER PRIMARY KEY,
    session      INTEGER NOT NULL REFERENCES sessions,
    conversation INTEGER NOT NULL REFERENCES conversations,
    person       INTEGER NOT NULL REFERENCES people,
    reply_to     INTEGER NOT NULL REFERENCES chats,
    cause        TEXT NOT NULL, -- json
    request      TEXT NOT NULL, -- json
    state        TEXT NOT NULL,
    audience     TEXT NOT NULL DEFAULT 'chat',
    task         INTEGER REFERENCES tasks,
    sender       INTEGER REFERENCES sessions,
    root         INTEGER REFERENCES turns,
    unsettled    INTEGER NOT NULL DEFAULT 0, -- its task has yet to hear how it ended
    hand_overs   INTEGER NOT NULL DEFAULT 0, -- spent by all the turns whose root it is
    tool_calls   INTEGER NOT NULL DEFAULT 0, -- counted only under a brake
    notes        TEXT, -- what the daemon added to the prompt, besides the request's frame
    overdue      INTEGER NOT NULL DEFAULT 0, -- held for its age, which its chat has yet to be told
    merged_into  INTEGER REFERENCES turns,
    document     INTEGER, -- the one of the library that it was about
    work         TEXT, -- json
    created_at   INTEGER NOT NULL,
    started_at   INTEGER,
    ended_at     INTEGER
) STRICT;
CREATE INDEX turns_by_session ON turns (session, state);
CREATE INDEX turns_by_state ON turns (state, reply_to);
CREATE INDEX turns_by_task ON turns (task) WHERE task NOT NULL;
CREATE INDEX turns_unsettled ON turns (id) WHERE unsettled;
CREATE INDEX turns_by_end ON turns (ended_at);
CREATE INDEX turns_by_start ON turns (session, started_at);
CREATE INDEX turns_merged ON turns (merged_into) WHERE merged_into IS NOT NULL;

CREATE TABLE turn_attachments (
    turn       INTEGER NOT NULL REFERENCES turns,
    attachment INTEGER NOT NULL REFERENCES attachments ON DELETE CASCADE,
    PRIMARY KEY (turn, attachment)
) STRICT, WITHOUT ROWID;
CREATE INDEX turn_attachments_reverse ON turn_attachments (attachment);

-- A chunk, or a whole document, that a conversation has had in a prompt since it was last compacted.
CREATE TABLE given (conversation INTEGER NOT NULL REFERENCES conversations, chunk INTEGER, document INTEGER) STRICT;
CREATE INDEX given_by_conversation ON given (conversation);

-- One row for each model that a turn used.
CREATE TABLE ledger (
    id          INTEGER PRIMARY KEY,
    turn        INTEGER NOT NULL REFERENCES turns,
    crew        INTEGER NOT NULL REFERENCES crews,
    at          INTEGER NOT NULL,
    model       TEXT,
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cost_usd    REAL NOT NULL,
    pricing     INTEGER NOT NULL -- 0 reported, 1 estimated, 2 unknown
) STRICT;
CREATE INDEX ledger_by_time ON ledger (crew, at);
CREATE INDEX ledger_by_turn ON ledger (turn);

CREATE TABLE deliveries (
    id                INTEGER PRIMARY KEY,
    chat              INTEGER NOT NULL REFERENCES chats,
    purpose           TEXT NOT NULL,
    content           TEXT NOT NULL, -- json
    footer            TEXT,
    turn              INTEGER REFERENCES turns,
    origin            BLOB,
    origin_changed_at INTEGER,
    state             TEXT NOT NULL DEFAULT 'waiting',
    form              TEXT NOT NULL DEFAULT 'text',
    rest              TEXT,
    doubted           INTEGER NOT NULL DEFAULT 0,
    created_at        INTEGER NOT NULL,
    sent_at           INTEGER
) STRICT;
CREATE INDEX deliveries_open ON deliveries (chat, state, purpose != 'question', id) WHERE state NOT IN ('sent', 'dropped');
CREATE INDEX deliveries_by_turn ON deliveries (turn) WHERE turn IS NOT NULL;
CREATE INDEX deliveries_by_origin ON deliveries (origin) WHERE origin IS NOT NULL;

-- Calls to a channel's server: the one under way, and those that were taken, for quotes to refer to.
CREATE TABLE sends (
    id          INTEGER PRIMARY KEY,
    chat        INTEGER NOT NULL REFERENCES chats,
    client_id   TEXT NOT NULL,
    parcel      TEXT NOT NULL, -- json
    doubts      INTEGER NOT NULL DEFAULT 0,
    external_id TEXT,
    taken_at    INTEGER
) STRICT;
CREATE UNIQUE INDEX sends_under_way ON sends (chat) WHERE taken_at IS NULL;
CREATE INDEX sends_by_external_id ON sends (chat, external_id) WHERE external_id IS NOT NULL;

CREATE TABLE questions (
    id         INTEGER PRIMARY KEY,
    chat       INTEGER NOT NULL REFERENCES chats,
    code       TEXT NOT NULL,
    subject    TEXT NOT NULL, -- json
    session    INTEGER REFERENCES sessions, -- whose agent waits
    title      TEXT NOT NULL,
    options    TEXT NOT NULL, -- json
    delivery   INTEGER NOT NULL REFERENCES deliveries,
    expires_at INTEGER NOT NULL,
    closed_at  INTEGER,
    for_hub    INTEGER NOT NULL DEFAULT 0, -- a task's caller answers it, and the chat never sees it
    lapsed     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX questions_by_chat ON questions (chat, closed_at);
CREATE INDEX questions_waited_for ON questions (session) WHERE closed_at IS NULL;

-- The audit: every call that was not harmless.
CREATE TABLE approvals (
    id         INTEGER PRIMARY KEY,
    session    INTEGER NOT NULL REFERENCES sessions,
    turn       INTEGER NOT NULL REFERENCES turns,
    call       TEXT NOT NULL, -- json
    concerns   TEXT NOT NULL, -- json
    asked_at   INTEGER NOT NULL,
    decision   TEXT, -- json
    decided_by INTEGER REFERENCES people,
    decided_in INTEGER REFERENCES chats,
    decided_at INTEGER
) STRICT;

CREATE TABLE rules (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    crew INTEGER NOT NULL REFERENCES crews,
    rule TEXT NOT NULL, -- json
    UNIQUE (crew, rule)
) STRICT;

CREATE TABLE tickets (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    opener     INTEGER NOT NULL REFERENCES sessions,
    turn       INTEGER NOT NULL REFERENCES turns,
    title      TEXT NOT NULL,
    pipeline   TEXT, -- json
    opened_at  INTEGER NOT NULL,
    conclusion TEXT,
    closed_at  INTEGER
) STRICT;
CREATE INDEX tickets_open ON tickets (opener) WHERE closed_at IS NULL;

CREATE TABLE tasks (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    kind         TEXT NOT NULL, -- json
    giver        INTEGER REFERENCES sessions,
    given_in     INTEGER REFERENCES turns,
    worker       INTEGER NOT NULL REFERENCES sessions,
    person       INTEGER NOT NULL REFERENCES people,
    chat         INTEGER NOT NULL REFERENCES chats,
    parent       INTEGER REFERENCES tasks,
    ticket       INTEGER REFERENCES tickets,
    depth        INTEGER NOT NULL,
    objective    TEXT NOT NULL,
    deliverables TEXT NOT NULL, -- json
    state        TEXT NOT NULL DEFAULT 'queued',
    report       TEXT NOT NULL DEFAULT '',
    setback      TEXT, -- json
    reminders    INTEGER NOT NULL DEFAULT 0, -- to its worker, or in review to its person
    time_allowed INTEGER NOT NULL, -- for each attempt
    time_left    INTEGER NOT NULL, -- as of `clock_from`
    clock_from   INTEGER, -- absent while its clock stands still
    created_at   INTEGER NOT NULL,
    changed_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX tasks_by_state ON tasks (state);
CREATE INDEX tasks_by_parent ON tasks (parent) WHERE parent NOT NULL;
CREATE INDEX tasks_by_ticket ON tasks (ticket) WHERE ticket NOT NULL;

CREATE TABLE task_events (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    task  INTEGER NOT NULL REFERENCES tasks,
    at    INTEGER NOT NULL,
    state TEXT NOT NULL,
    note  TEXT NOT NULL
) STRICT;
CREATE INDEX task_events_by_task ON task_events (task);

-- The session that the hub's next task in a folder goes to.
CREATE TABLE hub_workspaces (path TEXT PRIMARY KEY, session INTEGER NOT NULL REFERENCES sessions) STRICT;

CREATE TABLE hub_tasks (
    task      INTEGER PRIMARY KEY REFERENCES tasks,
    key       TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    terms     TEXT NOT NULL, -- json
    unlisted  INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE hub_artifacts (
    task INTEGER NOT NULL REFERENCES hub_tasks,
    path TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (task, path)
) STRICT, WITHOUT ROWID;

-- Sessions whose agent is not ours to start: it comes for its turns.
CREATE TABLE pull_workers (
    session     INTEGER PRIMARY KEY REFERENCES sessions,
    awake_until INTEGER NOT NULL DEFAULT 0,
    woken_for   INTEGER REFERENCES turns
) STRICT;

CREATE TABLE leases (turn INTEGER PRIMARY KEY REFERENCES turns, digest BLOB NOT NULL) STRICT;

-- Additions to a shared memory that wait to be merged.
CREATE TABLE proposals (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    memory   TEXT NOT NULL, -- json
    turn     INTEGER NOT NULL REFERENCES turns,
    text     TEXT NOT NULL,
    due_at   INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The text of each memory, and the like, as a conversation last had it.
CREATE TABLE told (
    conversation INTEGER NOT NULL REFERENCES conversations,
    topic        TEXT NOT NULL,
    text         TEXT NOT NULL,
    PRIMARY KEY (conversation, topic)
) STRICT;

-- One row for each file in schedules/.
CREATE TABLE schedules (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    source   TEXT NOT NULL DEFAULT '',
    file     TEXT NOT NULL DEFAULT 'saved',
    plan     TEXT, -- json
    fault    TEXT,
    next_at  INTEGER,
    progress TEXT -- json
) STRICT;

INSERT INTO crews (id) VALUES (1);
INSERT INTO people (id, role) VALUES (1, 'owner');
INSERT INTO sessions (id, crew, name, folded_name) VALUES (1, 1, 'default', 'default');
INSERT INTO chats (id, channel, address, name, is_named, person, crew, session) VALUES (1, 'terminal', 'terminal', 'terminal', 1, 1, 1, 1);

-- What was read from a file. Its text never changes, and it is garbage once no upload leads to it.
CREATE TABLE documents (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    crew               INTEGER NOT NULL REFERENCES crews,
    digest             BLOB NOT NULL,
    stamp              INTEGER NOT NULL, -- random, as a restored backup gives out the same ids again
    state              TEXT NOT NULL,
    wants_ocr          INTEGER NOT NULL,
    is_image           INTEGER NOT NULL,
    chars              INTEGER NOT NULL,
    chunks             INTEGER NOT NULL,
    pages_without_text INTEGER NOT NULL,
    incomplete         INTEGER NOT NULL,
    -- The first `embedded` chunks have vectors of this model.
    model              TEXT NOT NULL DEFAULT '',
    embedded           INTEGER NOT NULL DEFAULT 0,
    -- While its chunks are being written it has no upload yet.
    spared_until       INTEGER NOT NULL
) STRICT;
CREATE INDEX documents_by_digest ON documents (crew, digest);
CREATE INDEX documents_wanting_ocr ON documents (id) WHERE wants_ocr;

-- What counts of config.toml, and what the file said when the daemon last stopped cleanly.
CREATE TABLE settings (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    accepted TEXT NOT NULL, -- json
    at_stop  TEXT -- json
) STRICT;

CREATE TABLE uploads (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    crew     INTEGER NOT NULL REFERENCES crews,
    path     TEXT NOT NULL,
    name     TEXT NOT NULL,
    document INTEGER NOT NULL REFERENCES documents,
    added_at INTEGER NOT NULL,
    UNIQUE (path, crew)
) STRICT;
CREATE INDEX uploads_by_document ON uploads (document);
CREATE INDEX uploads_by_crew ON uploads (crew);

-- The revision is drawn anew whenever a crew's uploads change, so that other processes notice.
CREATE TABLE libraries (crew INTEGER PRIMARY KEY REFERENCES crews, revision INTEGER NOT NULL) STRICT;

CREATE TABLE chunks (
    id       INTEGER PRIMARY KEY, -- see ChunkId::of
    document INTEGER NOT NULL REFERENCES documents,
    start    INTEGER NOT NULL,
    overlap  INTEGER NOT NULL,
    place    TEXT NOT NULL, -- json
    text     TEXT NOT NULL
) STRICT;
CREATE INDEX chunks_by_start ON chunks (document, start);

CREATE TABLE vectors (
    chunk  INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    model  TEXT NOT NULL,
    pieces BLOB NOT NULL
) STRICT;

-- Tokens for the HTTP server.
CREATE TABLE passes (
    digest     BLOB PRIMARY KEY,
    pass       TEXT NOT NULL, -- json
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX passes_by_end ON passes (expires_at);

-- Of each turn that changed files.
CREATE TABLE changes (
    turn    INTEGER PRIMARY KEY REFERENCES turns,
    session INTEGER NOT NULL REFERENCES sessions,
    made_at INTEGER NOT NULL,
    changes TEXT NOT NULL -- json
) STRICT;
CREATE INDEX changes_by_session ON changes (session, made_at);

CREATE TABLE calls (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    turn       INTEGER NOT NULL REFERENCES turns,
    key        TEXT NOT NULL, -- the agent's id for it
    name       TEXT NOT NULL,
    gist       TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER,
    failed     INTEGER NOT NULL DEFAULT 0,
    call       TEXT NOT NULL, -- json
    output     TEXT
) STRICT;
CREATE INDEX calls_by_turn ON calls (turn);
CREATE INDEX approvals_by_turn ON approvals (turn);
CREATE INDEX turns_by_conversation ON turns (conversation);
CREATE INDEX turns_by_receipt ON turns (cause ->> 'receipt') WHERE cause ->> 'receipt' NOT NULL;
CREATE INDEX conversations_by_session ON conversations (session);

-- What has passed between a session and one peer. `other` is a session with a higher id, or minus a chat's id.
CREATE TABLE talks (
    session   INTEGER NOT NULL,
    other     INTEGER NOT NULL,
    lines     INTEGER NOT NULL DEFAULT 1,
    last_line INTEGER NOT NULL,
    seen_line INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (session, other)
) STRICT, WITHOUT ROWID;
CREATE INDEX talks_by_other ON talks (other);

-- The order of a talk's messages. Their words are in the turn or the question.
CREATE TABLE lines (
    id       INTEGER PRIMARY KEY,
    session  INTEGER NOT NULL,
    other    INTEGER NOT NULL,
    kind     TEXT NOT NULL, -- request, answer, question
    turn     INTEGER,
    question INTEGER,
    at       INTEGER NOT NULL
) STRICT;
CREATE INDEX lines_by_talk ON lines (session, other);
CREATE INDEX lines_by_turn ON lines (turn);

-- Whom a turn hears from and answers. A receipt stands with the answer that it leads to, as its words are already in
-- the worker's talk.
CREATE VIEW turn_peers AS
SELECT id, session, answer_to, iif(cause ->> 'receipt' NOT NULL, answer_to, coalesce(sender, -reply_to)) AS request_from
FROM (SELECT *, coalesce((SELECT giver FROM tasks WHERE id = task AND audience IN ('giver', 'nobody')), -reply_to) AS answer_to FROM turns);

CREATE TRIGGER line_of_request AFTER INSERT ON turns BEGIN
    INSERT INTO lines (session, other, kind, turn, at)
    SELECT iif(request_from < 0, session, min(session, request_from)), iif(request_from < 0, request_from, max(session, request_from)),
        'request', id, new.created_at FROM turn_peers WHERE id = new.id;
END;
CREATE TRIGGER line_of_answer AFTER UPDATE OF ended_at ON turns WHEN old.ended_at IS NULL AND new.state != 'merged' BEGIN
    INSERT INTO lines (session, other, kind, turn, at)
    SELECT iif(answer_to < 0, session, min(session, answer_to)), iif(answer_to < 0, answer_to, max(session, answer_to)),
        'answer', id, new.ended_at FROM turn_peers WHERE id = new.id AND new.ended_at NOT NULL;
END;
CREATE TRIGGER line_of_question AFTER INSERT ON questions WHEN new.session NOT NULL BEGIN
    INSERT INTO lines (session, other, kind, question, at)
    SELECT new.session, -new.chat, 'question', new.id, created_at FROM deliveries WHERE id = new.delivery;
END;
CREATE TRIGGER talk_goes_on AFTER INSERT ON lines BEGIN
    INSERT INTO talks (session, other, last_line) VALUES (new.session, new.other, new.id)
    ON CONFLICT DO UPDATE SET lines = lines + 1, last_line = new.id;
END;
