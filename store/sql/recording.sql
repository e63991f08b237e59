-- A recording's own row.

-- name: begin
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: insert_recording
-- The UUID is of version 4.
INSERT INTO recording (uuid, name, kind, host, command, owner_uid, start_ns, end_ns, event,
                       frequency, period_ns, off_cpu)
VALUES (printf('%08x-%04x-4%03x-%04x-%012x', random() & 0xffffffff, random() & 0xffff,
               random() & 0xfff, 0x8000 | (random() & 0x3fff), random() & 0xffffffffffff),
        ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, ?9, ?10, ?11);

-- name: find_continuous
SELECT max(id) FROM recording WHERE kind = 'continuous';

-- name: resume_recording
UPDATE recording SET host = ?2, frequency = ?3, finished = 0, interrupted = 0 WHERE id = ?1;

-- name: recording_exists
SELECT TRUE FROM recording WHERE id = ?1;

-- name: recording_period
SELECT period_ns FROM recording WHERE id = ?1;

-- name: finish_recording
UPDATE recording SET finished = 1, interrupted = 0, kernel_cpu_ns = ?2 WHERE id = ?1;

-- name: set_runs
UPDATE recording SET runs = ?2, partial_run = ?3 WHERE id = ?1;

-- name: next_unfinished
SELECT min(id) FROM recording WHERE id > ?1 AND NOT finished AND NOT interrupted;

-- name: mark_interrupted
UPDATE recording SET interrupted = 1 WHERE id = ?1;

-- name: add_counts
UPDATE recording
SET samples = samples + ?2, lost = lost + ?3, truncated = truncated + ?4,
    kernel_only = kernel_only + ?5, cpu_ns = cpu_ns + ?2 * period_ns + ?6
WHERE id = ?1;

-- name: add_waits
UPDATE recording
SET blocked_ns = blocked_ns + (?2 = 1) * (?3 * period_ns + ?4),
    runnable_ns = runnable_ns + (?2 = 2) * (?3 * period_ns + ?4)
WHERE id = ?1;

-- name: add_lost_wait
UPDATE recording SET lost_wait_ns = lost_wait_ns + ?2 WHERE id = ?1;

-- name: insert_futex
INSERT OR IGNORE INTO futex (recording_id, time_ns, thread, address, location, operation, expected,
                             owner_tid, held_ns, stands_for)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10);

-- name: set_end
UPDATE recording SET end_ns = max(?2, start_ns) WHERE id = ?1;

-- name: cover_bins
-- The always-on profile covers every bin, wherever the wall clock has been.
UPDATE recording
SET start_ns = coalesce((SELECT min(time_ns) FROM block WHERE recording_id = ?1), start_ns),
    end_ns = max(?2, coalesce((SELECT max(time_ns) FROM block WHERE recording_id = ?1), start_ns))
WHERE id = ?1;
