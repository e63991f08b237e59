-- Deleting a recording, at most ?2 rows at a time.

-- name: note_discarded
INSERT INTO discarded SELECT id FROM recording WHERE id = ?1;

-- name: delete_recording
DELETE FROM recording WHERE id = ?1;

-- name: first_discarded
SELECT min(recording_id) FROM discarded;

-- name: forget_discarded
DELETE FROM discarded WHERE recording_id = ?1;

-- name: free_pages
PRAGMA freelist_count;

-- name: shrink_file
PRAGMA incremental_vacuum(256);

-- name: discard_blocks
DELETE FROM block WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_events
DELETE FROM event_block WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_probes
DELETE FROM probe WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_probe_callers
DELETE FROM probe_caller WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_futexes
DELETE FROM futex WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_processes
DELETE FROM process WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_threads
DELETE FROM thread WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_locations
DELETE FROM location WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_files
DELETE FROM file WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_functions
DELETE FROM function WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_code
DELETE FROM code WHERE recording_id = ?1 LIMIT ?2;

-- name: discard_modules
DELETE FROM module WHERE recording_id = ?1 LIMIT ?2;
