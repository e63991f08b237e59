-- The private tables. The public views over them are in views.sql.
--
-- Every row belongs to one recording and is keyed by it, so a recording is read or deleted as a
-- range of keys, and recorders that share a store never share a row. An `id` counts from 1 within
-- its recording, and so do the columns that refer to one. Where a view shows an id, it is made
-- unique in the store as recording_id << 42 | id.
--
-- Where a recording's event is not the clock, its period and its weights count events.
--
-- The always-on profile outlives its writer's memory, so its rows carry a `lookup` number by which
-- the writer finds them again. In a `record` that is NULL, and the row is in no index.

CREATE TABLE recording (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid          TEXT NOT NULL UNIQUE,
    name          TEXT,
    kind          TEXT NOT NULL,
    host          TEXT,
    command       TEXT,
    owner_uid     INTEGER NOT NULL,
    start_ns      INTEGER NOT NULL,
    end_ns        INTEGER NOT NULL,  -- so far, until it is finished
    finished      INTEGER NOT NULL DEFAULT 0,
    interrupted   INTEGER NOT NULL DEFAULT 0,  -- unfinished, and its writer was found to be gone
    event         TEXT NOT NULL,
    frequency     INTEGER NOT NULL,
    period_ns     INTEGER NOT NULL,
    samples       INTEGER NOT NULL DEFAULT 0,
    lost          INTEGER NOT NULL DEFAULT 0,
    truncated     INTEGER NOT NULL DEFAULT 0,
    kernel_only   INTEGER NOT NULL DEFAULT 0,  -- samples with no user stack
    cpu_ns        INTEGER NOT NULL DEFAULT 0,  -- the weight of all samples
    kernel_cpu_ns INTEGER,                     -- the kernel's own count
    runs          INTEGER NOT NULL DEFAULT 1,  -- of its command; a partial one is not counted
    partial_run   INTEGER NOT NULL DEFAULT 0   -- one more was begun, and not completed
);

-- Recordings that are gone from `recording`, and whose other rows are still being deleted.
CREATE TABLE discarded (
    recording_id INTEGER PRIMARY KEY
);

-- With no pid, it stands for all the processes of a unit, or of a unit, name and user.
CREATE TABLE process (
    recording_id INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    pid          INTEGER,
    parent_pid   INTEGER,
    comm         TEXT,
    argv         TEXT,
    uid          INTEGER,
    unit         TEXT,
    start_ns     INTEGER,
    end_ns       INTEGER,
    run          INTEGER NOT NULL DEFAULT 0,
    lookup       INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX process_lookup ON process (recording_id, lookup) WHERE lookup IS NOT NULL;

-- A thread under one name. With no tid, it stands for all the threads of its process.
CREATE TABLE thread (
    recording_id INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    process      INTEGER NOT NULL,
    tid          INTEGER,
    comm         TEXT,
    lookup       INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX thread_lookup ON thread (recording_id, lookup) WHERE lookup IS NOT NULL;

CREATE TABLE module (
    recording_id INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    path         TEXT NOT NULL,
    build_id     TEXT,
    identity     TEXT,
    modified_ns  INTEGER,
    symbol_level INTEGER NOT NULL DEFAULT 0,  -- SymbolLevel
    problem      TEXT,
    missing_file TEXT,
    lookup       INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX module_lookup ON module (recording_id, lookup) WHERE lookup IS NOT NULL;

CREATE TABLE function (
    recording_id INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    name         TEXT,
    symbol       TEXT,
    line         INTEGER,  -- of its declaration
    lookup       INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX function_lookup ON function (recording_id, lookup) WHERE lookup IS NOT NULL;

CREATE TABLE file (
    recording_id INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    path         TEXT NOT NULL,
    lookup       INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX file_lookup ON file (recording_id, lookup) WHERE lookup IS NOT NULL;

-- An address in one role. "[truncated]" and "[other]" have neither module nor address.
CREATE TABLE location (
    recording_id    INTEGER NOT NULL,
    id              INTEGER NOT NULL,
    module          INTEGER,
    address         INTEGER,
    role            INTEGER NOT NULL,  -- AddressRole
    part            INTEGER NOT NULL,  -- InstructionPart
    follows_body    INTEGER NOT NULL,
    unoptimized     INTEGER NOT NULL DEFAULT FALSE,
    function_offset INTEGER,           -- address less the start of its function
    frame_count     INTEGER NOT NULL,
    lookup          INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX location_lookup ON location (recording_id, lookup) WHERE lookup IS NOT NULL;

-- A location's inline chain. Every location has at least one frame, if only of NULLs.
CREATE TABLE frame (
    recording_id INTEGER NOT NULL,
    location     INTEGER NOT NULL,
    depth        INTEGER NOT NULL,  -- 0 is innermost; all but the last are inlined
    function     INTEGER,
    file         INTEGER,
    line         INTEGER,
    own          INTEGER NOT NULL,
    PRIMARY KEY (recording_id, location, depth)
) WITHOUT ROWID;

-- A stack is a location on top of its callers' stack, so stacks share their outer frames.
CREATE TABLE stack (
    key      INTEGER PRIMARY KEY,  -- recording_id << 42 | id
    callers  INTEGER,              -- how far below `key` that stack's is; NULL for the outermost
    location INTEGER NOT NULL
);

-- The stacks of the always-on profile, by what they are made of. Most are not here, since they
-- come right after their callers in `stack`, and are found there.
CREATE TABLE stack_lookup (
    recording_id INTEGER NOT NULL,
    callers      INTEGER NOT NULL,  -- that stack's id, or 0
    location     INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    PRIMARY KEY (recording_id, callers, location, id)
) WITHOUT ROWID;

-- The bins of the always-on profile: one for each time_ns that it has in `total`.
CREATE TABLE bin (
    recording_id INTEGER NOT NULL,
    time_ns      INTEGER NOT NULL,
    span_ns      INTEGER NOT NULL,
    folds        INTEGER NOT NULL DEFAULT 0,  -- how many steps of folding it has been through
    row_count    INTEGER NOT NULL DEFAULT 0,  -- in `total`; an upper bound until it is folded
    samples      INTEGER NOT NULL DEFAULT 0,
    lost         INTEGER NOT NULL DEFAULT 0,
    truncated    INTEGER NOT NULL DEFAULT 0,
    kernel_only  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (recording_id, time_ns)
) WITHOUT ROWID;
CREATE INDEX bin_by_folds ON bin (recording_id, folds, time_ns);

-- What reports read. A `record` has one bin, with time_ns and span_ns 0.
CREATE TABLE total (
    recording_id INTEGER NOT NULL,
    time_ns      INTEGER NOT NULL,
    stack        INTEGER NOT NULL,
    thread       INTEGER NOT NULL,
    state        INTEGER NOT NULL,  -- 0 is on the CPU
    span_ns      INTEGER NOT NULL,
    count        INTEGER NOT NULL,
    extra_ns     INTEGER NOT NULL,  -- the weight is count * period_ns + extra_ns
    PRIMARY KEY (recording_id, time_ns, stack, thread, state)
) WITHOUT ROWID;

-- Each sample of a `record`.
CREATE TABLE sample (
    recording_id INTEGER NOT NULL,
    offset_ns    INTEGER NOT NULL,  -- from the recording's start
    thread       INTEGER NOT NULL,
    state        INTEGER NOT NULL,
    stack        INTEGER NOT NULL,
    extra_ns     INTEGER NOT NULL,
    PRIMARY KEY (recording_id, offset_ns, thread)
) WITHOUT ROWID;

-- Rows of zeros that belong to no recording. The `samples` view joins them in place of the tables
-- that a recording's kind does not use.
INSERT INTO sample VALUES (0, 0, 0, 0, 0, 0);
INSERT INTO total VALUES (0, 0, 0, 0, 0, 0, 1, 0);
INSERT INTO bin (recording_id, time_ns, span_ns) VALUES (0, 0, 0);
