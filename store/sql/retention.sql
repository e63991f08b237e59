-- The store's size, and what retention needs besides trees and blocks.

-- name: status
SELECT page_count * page_size, freelist_count * page_size,
       (SELECT count(*) FROM recording WHERE kind = 'record'), history.*
FROM pragma_page_count, pragma_page_size, pragma_freelist_count,
     (SELECT min(start_ns), max(end_ns) FROM recording AS r
      WHERE kind = 'continuous' AND EXISTS (SELECT 1 FROM block WHERE recording_id = r.id)) AS history;

-- name: file_pages
PRAGMA page_count;

-- name: count_entries
SELECT sum(entry_count) FROM block WHERE recording_id = ?1;

-- name: unnamed_recordings
SELECT id, end_ns FROM recording
WHERE kind = 'record' AND name IS NULL AND end_ns <= ?2 ORDER BY end_ns;

-- name: set_start
UPDATE recording
SET start_ns = coalesce((SELECT min(time_ns) FROM block WHERE recording_id = ?1), end_ns)
WHERE id = ?1;

-- name: describe_thread
-- A process that has not ended lives for just under the greatest number.
SELECT p.id, p.comm, p.unit, p.uid, coalesce(abs(p.end_ns - p.start_ns), 0x7ffffffffffffffe)
FROM thread AS t CROSS JOIN process AS p ON p.recording_id = ?1 AND p.id = t.process
WHERE t.recording_id = ?1 AND t.id = ?2;
