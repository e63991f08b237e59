-- What the rows of a stretch of the always-on profile refer to.

-- name: window_totals
SELECT t.stack, t.thread
FROM bin AS b CROSS JOIN total AS t ON t.recording_id = ?1 AND t.time_ns = b.time_ns
WHERE b.recording_id = ?1 AND b.time_ns < ?3
  AND b.time_ns >= coalesce((SELECT min(time_ns) FROM bin
                             WHERE recording_id = ?1 AND time_ns + span_ns > ?2), ?2)
  AND t.time_ns + t.span_ns > ?2;

-- name: window_stacks
SELECT key - (?1 << 42), key - (?1 << 42) - callers, location FROM stack
WHERE key BETWEEN ?1 << 42 | ?2 AND ?1 << 42 | ?3 ORDER BY key DESC;

-- name: window_names
SELECT l.module, f.function, f.file
FROM location AS l CROSS JOIN frame AS f ON f.recording_id = ?1 AND f.location = l.id
WHERE l.recording_id = ?1 AND l.id BETWEEN ?2 AND ?3;
