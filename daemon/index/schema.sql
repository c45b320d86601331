-- Hashes, keys and addresses are hex as on chain. Times are Unix seconds.
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE events (
    number INTEGER PRIMARY KEY, contract TEXT, sequence INTEGER, name TEXT, time INTEGER, actor TEXT, fields TEXT,
    block INTEGER, block_hash TEXT, transaction_hash TEXT, subject TEXT
);
CREATE INDEX events_by_subject ON events (subject);
CREATE INDEX events_by_block ON events (block);

-- Bodies that could not be read when their event was applied.
CREATE TABLE unread (hash TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE members (address TEXT PRIMARY KEY, name TEXT, sponsor TEXT, roles INTEGER) WITHOUT ROWID;
CREATE INDEX members_by_name ON members (name);

CREATE TABLE runs (id INTEGER PRIMARY KEY, task_id TEXT, objective TEXT, started_at INTEGER, ended_at INTEGER);
CREATE TABLE key_results (
    run INTEGER, position INTEGER, name TEXT, description TEXT, command TEXT, met INTEGER DEFAULT 0, evidence TEXT,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY, hash TEXT, author TEXT, run INTEGER, key_results TEXT, priority INTEGER,
    phase TEXT, milestone INTEGER, last_milestone INTEGER, attempt INTEGER DEFAULT 0, failures INTEGER DEFAULT 0,
    max_attempts INTEGER, approvals INTEGER DEFAULT 0, verifiers INTEGER, builder TEXT, lease_end INTEGER DEFAULT 0,
    revision INTEGER DEFAULT 0, submission TEXT, report TEXT, stance TEXT DEFAULT 'default',
    base INTEGER, -- what its latest attempt was started on, until that submission's milestone is accepted
    blocked INTEGER DEFAULT 0, -- whether a dependency is unmet
    unblocks INTEGER DEFAULT 0, -- how many proposals wait for it, directly or not
    flags TEXT DEFAULT '[]', request TEXT, record TEXT, terms TEXT, created_at INTEGER, updated_at INTEGER
);
CREATE INDEX proposals_by_turn ON proposals (phase, blocked, priority, unblocks DESC, id);
CREATE INDEX proposals_by_request ON proposals (request);
CREATE INDEX proposals_by_run ON proposals (run) WHERE run != 0;
CREATE INDEX proposals_begun ON proposals (phase) WHERE attempt > 0;
CREATE INDEX proposals_live ON proposals (id) WHERE phase IN ('open', 'building', 'submitted', 'stuck');
CREATE INDEX proposals_flagged ON proposals (id) WHERE flags != '[]';
CREATE INDEX proposals_automatic ON proposals (phase) WHERE instr(record, '"automatic":true');
CREATE INDEX proposals_by_base ON proposals (base) WHERE base IS NOT NULL;
CREATE INDEX proposals_by_author ON proposals (author) WHERE phase IN ('open', 'building', 'submitted', 'stuck');
CREATE INDEX proposals_done ON proposals (updated_at) WHERE phase = 'done';
CREATE INDEX proposals_maybe_unlanded ON proposals (id) WHERE attempt > 1 OR (attempt = 1 AND phase != 'done');

-- How many proposals there are of each kind, so that a total is not counted row by row.
CREATE TABLE tallies (phase TEXT, blocked INTEGER, size INTEGER, PRIMARY KEY (phase, blocked)) WITHOUT ROWID;
CREATE TRIGGER tally_new AFTER INSERT ON proposals BEGIN
    INSERT INTO tallies VALUES (new.phase, new.blocked, 1) ON CONFLICT (phase, blocked) DO UPDATE SET size = size + 1;
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF phase, blocked ON proposals BEGIN
    INSERT INTO tallies VALUES (new.phase, new.blocked, 1) ON CONFLICT (phase, blocked) DO UPDATE SET size = size + 1;
    UPDATE tallies SET size = size - 1 WHERE phase = old.phase AND blocked = old.blocked;
    DELETE FROM tallies WHERE size = 0;
END;

-- Live claims only. A node is the start of each segment's hash, each followed by a slash.
CREATE TABLE path_claims (
    node TEXT, proposal INTEGER, path TEXT,
    since INTEGER, -- the number of the event from which it has held the path
    PRIMARY KEY (node, proposal)
) WITHOUT ROWID;

-- Two proposals of which one has named the other, once in each order. Like the contract, it forgets none.
CREATE TABLE beside (proposal INTEGER, other INTEGER, PRIMARY KEY (proposal, other)) WITHOUT ROWID;

CREATE TABLE keys (key TEXT PRIMARY KEY, label TEXT, holder INTEGER, delivered_by INTEGER) WITHOUT ROWID;
CREATE TABLE publications (
    key TEXT, version INTEGER, proposal INTEGER, document TEXT, taken_back INTEGER DEFAULT 0, PRIMARY KEY (key, version)
);

-- Of live proposals only. `target` is a key or P<id>; `blocker` is who must move first, if anyone claims it.
CREATE TABLE dependencies (
    proposal INTEGER, target TEXT, met INTEGER, blocker INTEGER, PRIMARY KEY (proposal, target)
) WITHOUT ROWID;
CREATE INDEX dependencies_by_target ON dependencies (target);
CREATE INDEX dependencies_unmet ON dependencies (blocker) WHERE NOT met;
CREATE INDEX dependencies_on_later ON dependencies (proposal) WHERE NOT met AND blocker >= proposal;
-- Each time that a proposal's `blocked` changed, by the number of the event.
CREATE TABLE blockings (proposal INTEGER, event INTEGER, blocked INTEGER, PRIMARY KEY (proposal, event)) WITHOUT ROWID;

CREATE TABLE gaps (
    id INTEGER PRIMARY KEY, key TEXT, title_hash TEXT, origin TEXT, priority INTEGER, source TEXT,
    closed INTEGER DEFAULT 0, created_at INTEGER, imported TEXT,
    own_standing TEXT, defer_until INTEGER, -- from its record alone
    standing TEXT, blocked INTEGER DEFAULT 0, ready_at INTEGER DEFAULT 0, -- also from its claim and its links
    record TEXT
);
CREATE INDEX gaps_by_turn ON gaps (standing, priority, id, ready_at);
CREATE INDEX gaps_deferred ON gaps (standing, ready_at) WHERE ready_at > 0;
CREATE INDEX gaps_by_title ON gaps (title_hash) WHERE closed = 0;
CREATE INDEX gaps_by_source ON gaps (source COLLATE NOCASE) WHERE source IS NOT NULL;
CREATE TABLE standings (standing TEXT PRIMARY KEY, gaps INTEGER) WITHOUT ROWID;

-- An item is a gap or a proposal, by its name. `target` is the name of what `reference` stands for, once that is here.
CREATE TABLE links (
    item TEXT, kind TEXT, reference TEXT, target TEXT, item_live INTEGER, target_live INTEGER,
    PRIMARY KEY (item, kind, reference)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target, kind, item_live);
CREATE INDEX links_dangling ON links (reference) WHERE target IS NULL;
CREATE TABLE labels (label TEXT, item TEXT, PRIMARY KEY (label, item)) WITHOUT ROWID;
CREATE INDEX labels_by_item ON labels (item);
CREATE VIRTUAL TABLE text_search USING fts5(text, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0);
