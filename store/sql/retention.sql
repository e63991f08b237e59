-- The store's size, and merging, folding and deleting bins.

-- name: status
SELECT page_count * page_size, freelist_count * page_size,
       (SELECT count(*) FROM recording WHERE kind = 'record'), history.*
FROM pragma_page_count, pragma_page_size, pragma_freelist_count,
     (SELECT min(start_ns), max(end_ns) FROM recording AS r
      WHERE kind = 'continuous' AND EXISTS (SELECT 1 FROM bin WHERE recording_id = r.id)) AS history;

-- name: file_pages
PRAGMA page_count;

-- name: count_rows
SELECT sum(row_count) FROM bin WHERE recording_id = ?1;

-- name: unnamed_recordings
SELECT id, end_ns FROM recording
WHERE kind = 'record' AND name IS NULL AND end_ns <= ?2 ORDER BY end_ns;

-- name: oldest_bin
SELECT time_ns, span_ns, samples, folds FROM bin WHERE recording_id = ?1 ORDER BY time_ns LIMIT 1;

-- name: narrow_bin
SELECT time_ns, span_ns, samples, folds FROM bin
WHERE recording_id = ?1 AND time_ns >= ?2 AND time_ns < ?3 AND span_ns < ?4
ORDER BY time_ns LIMIT 1;

-- name: bin_to_fold
-- A bin lies in the future once the clock has been put back.
SELECT time_ns, span_ns, samples, folds FROM bin INDEXED BY bin_by_folds
WHERE recording_id = ?1 AND folds < ?2 AND (time_ns + span_ns <= ?3 OR time_ns > ?4)
ORDER BY folds, time_ns LIMIT 1;

-- name: read_bin
SELECT time_ns, stack, thread, state, span_ns, count, extra_ns FROM total
WHERE recording_id = ?1 AND time_ns = ?2 AND (stack, thread, state) > (?3, ?4, ?5)
ORDER BY stack, thread, state LIMIT ?6;

-- name: delete_total
DELETE FROM total
WHERE recording_id = ?1 AND time_ns = ?2 AND stack = ?3 AND thread = ?4 AND state = ?5;

-- name: widen_totals
UPDATE total SET span_ns = ?3 WHERE recording_id = ?1 AND time_ns = ?2 AND span_ns < ?3 LIMIT ?4;

-- name: widen_bin
UPDATE bin SET span_ns = ?3 WHERE recording_id = ?1 AND time_ns = ?2;

-- name: drain_bin
UPDATE bin SET samples = samples - ?3, row_count = max(row_count - ?4, 0)
WHERE recording_id = ?1 AND time_ns = ?2;

-- name: move_bin_counts
UPDATE bin
SET (lost, truncated, kernel_only) = (
    SELECT bin.lost + old.lost, bin.truncated + old.truncated, bin.kernel_only + old.kernel_only
    FROM bin AS old WHERE old.recording_id = ?1 AND old.time_ns = ?2)
WHERE recording_id = ?1 AND time_ns = ?3;

-- name: delete_bin
DELETE FROM bin WHERE recording_id = ?1 AND time_ns = ?2;

-- name: subtract_totals
UPDATE recording SET samples = samples - ?2, cpu_ns = cpu_ns - ?2 * period_ns - ?3 WHERE id = ?1;

-- name: subtract_bin_counts
UPDATE recording
SET (lost, truncated, kernel_only) = (
    SELECT recording.lost - lost, recording.truncated - truncated,
           recording.kernel_only - kernel_only
    FROM bin WHERE recording_id = ?1 AND time_ns = ?2)
WHERE id = ?1;

-- name: set_start
UPDATE recording
SET start_ns = coalesce((SELECT min(time_ns) FROM bin WHERE recording_id = ?1), end_ns)
WHERE id = ?1;

-- name: count_stack
-- Right up to ?4, which is all that the caller needs.
SELECT sum(count) FROM (SELECT count FROM total
                        WHERE recording_id = ?1 AND time_ns = ?2 AND stack = ?3 LIMIT ?4);

-- name: stack_leaf
SELECT location FROM stack WHERE key = ?1 << 42 | ?2;

-- name: describe_thread
-- A process that has not ended lives for just under the greatest number.
SELECT p.id, p.comm, p.unit, p.uid, coalesce(abs(p.end_ns - p.start_ns), 0x7ffffffffffffffe)
FROM thread AS t CROSS JOIN process AS p ON p.recording_id = ?1 AND p.id = t.process
WHERE t.recording_id = ?1 AND t.id = ?2;

-- name: note_folded
UPDATE bin
SET folds = ?3, row_count = (SELECT count(*) FROM total WHERE recording_id = ?1 AND time_ns = ?2)
WHERE recording_id = ?1 AND time_ns = ?2;
