-- Probes and their events, which only a `record` has.

-- A ProbeSite (common/probe_site.h).
CREATE TABLE probe (
    recording_id INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    role         INTEGER NOT NULL,  -- ProbeRole
    name         TEXT NOT NULL,
    module       TEXT,
    file_offset  INTEGER NOT NULL,  -- in the module
    function     TEXT,
    file         TEXT,
    line         INTEGER,
    value_names  TEXT NOT NULL,     -- a JSON array
    hits         INTEGER NOT NULL DEFAULT 0,
    stored       INTEGER NOT NULL DEFAULT 0,  -- the hits that are events
    cost_each_ns INTEGER NOT NULL DEFAULT 0,
    caveat       TEXT,
    PRIMARY KEY (recording_id, id)
) WITHOUT ROWID;

-- The hits of a count that came from one place. Several may have the same location.
CREATE TABLE probe_caller (
    recording_id INTEGER NOT NULL,
    probe        INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    location     INTEGER NOT NULL,  -- a return address, or the probe's own where it may be inlined
    hits         INTEGER NOT NULL,
    PRIMARY KEY (recording_id, probe, id)
) WITHOUT ROWID;

-- Events in the order in which they came. `entries` is [ENTRY,...] without spaces, and an ENTRY is
--
--     [TIME,THREAD,PROBE,CPU,[VALUE,...],LENGTH,START'S PROBE,[START'S VALUE,...]]
--
-- TIME counts from time_ns, and may be negative. The last three are only in an event that ends a
-- span, and an entry does not end in an empty list. A VALUE is an integer, a real, "nan", "inf",
-- "-inf", or null if it could not be read.
CREATE TABLE event_block (
    id           INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL,
    time_ns      INTEGER NOT NULL,
    entries      TEXT NOT NULL
);
CREATE INDEX event_block_by_recording ON event_block (recording_id);
