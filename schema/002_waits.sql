-- Time off the CPU. A block's `state` is a ThreadState, and a wait's time is its start.
-- A recording's other counts leave waits out.

ALTER TABLE recording ADD off_cpu      INTEGER NOT NULL DEFAULT 0;  -- waits were recorded
ALTER TABLE recording ADD blocked_ns   INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recording ADD runnable_ns  INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recording ADD lost_wait_ns INTEGER NOT NULL DEFAULT 0;  -- that is in no sample

-- A FutexCall (common/futex.h), which belongs to the sample of that thread and time.
CREATE TABLE futex (
    recording_id INTEGER NOT NULL,
    time_ns      INTEGER NOT NULL,
    thread       INTEGER NOT NULL,
    address      INTEGER NOT NULL,
    location     INTEGER,  -- of its variable, if it may lie in a binary's data
    operation    INTEGER NOT NULL,
    expected     INTEGER NOT NULL,
    owner_tid    INTEGER NOT NULL,
    held_ns      INTEGER,  -- of a wake: time_ns less since_ns
    stands_for   INTEGER NOT NULL,
    PRIMARY KEY (recording_id, time_ns, thread)
) WITHOUT ROWID;
