-- The private tables. The public views over them are in views.sql.
--
-- Every row belongs to one recording and is keyed by it, or by one of its trees, so a recording is
-- read or deleted as ranges of keys, and recorders that share a store never share a row. Except in
-- `tree` and `block`, an `id` counts from 1 within its recording, and so do the columns that refer
-- to one. Where a view shows such an id, it is made unique in the store as recording_id << 42 | id.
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
CREATE INDEX process_by_view_id ON process (recording_id << 42 | id);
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

-- A sampled function's instructions and their lines, as symbolizer/client/function_code.h packs them.
CREATE TABLE code (
    recording_id INTEGER NOT NULL,
    module       INTEGER NOT NULL,
    address      INTEGER NOT NULL,
    size_bytes   INTEGER NOT NULL,
    packed       BLOB NOT NULL,
    UNIQUE (recording_id, module, address)
);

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
    unoptimized     INTEGER NOT NULL,  -- its function has the shape of -O0
    function_offset INTEGER,           -- address less the start of its function
    function        INTEGER,           -- these four are its outermost frame
    file            INTEGER,
    line            INTEGER,
    own             INTEGER NOT NULL,
    -- The frames inside that, innermost first: [[function,file,line,own],...], with 0 for unknown.
    inlined         TEXT,
    lookup          INTEGER,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;
CREATE INDEX location_lookup ON location (recording_id, lookup) WHERE lookup IS NOT NULL;

-- Stacks that share their outer frames, and are deleted together. A recording may have many trees,
-- and the same stack in several.
CREATE TABLE tree (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    recording_id INTEGER NOT NULL
);
CREATE INDEX tree_by_recording ON tree (recording_id);

-- A sampled stack: its own locations, then those of an earlier stack of its tree, its base.
CREATE TABLE stack (
    key       INTEGER PRIMARY KEY,  -- tree << 20 | its number, from 1
    base      INTEGER,              -- how far below `key` that stack's is; NULL if there is none
    skipped   INTEGER NOT NULL,     -- so many of the base's own locations, but never all, are left out
    locations NOT NULL              -- ids, innermost first: one as a number, or several as '7,5,6'
);

-- Samples whose stacks are in one tree. A `record` has span_ns 0, and an entry for each sample. The
-- always-on profile has an entry for each thread and stack, and its bins have a block or several.
--
-- `entries` is {"THREAD":[ENTRY,...],"THREAD+EXTRA":[...],"THREAD-EXTRA":[...]}, without spaces.
-- ENTRY % stack_limit is the stack's number. ENTRY / stack_limit is the sample's time less time_ns
-- in a `record`, and otherwise the count less 1. An entry weighs count * period_ns + EXTRA.
CREATE TABLE block (
    id           INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL,
    time_ns      INTEGER NOT NULL,
    span_ns      INTEGER NOT NULL,
    state        INTEGER NOT NULL,  -- 0 is on the CPU
    tree         INTEGER NOT NULL,  -- 0 if it has no entries
    folds        INTEGER NOT NULL,  -- how many steps of folding it has been through
    entry_count  INTEGER NOT NULL,
    samples      INTEGER NOT NULL,
    extra_ns     INTEGER NOT NULL,  -- of all entries
    lost         INTEGER NOT NULL,
    truncated    INTEGER NOT NULL,
    kernel_only  INTEGER NOT NULL,
    stack_limit  INTEGER NOT NULL,
    entries      TEXT NOT NULL
);
CREATE INDEX block_by_time ON block (recording_id, time_ns, span_ns);
CREATE INDEX block_by_folds ON block (recording_id, folds, time_ns);
CREATE INDEX block_by_tree ON block (tree);
