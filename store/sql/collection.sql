-- Collecting garbage. A sweep gives ids from ?2 down, each with a process that its row refers to, or 0.

-- name: sweep_threads
SELECT id, process FROM thread WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_threads
DELETE FROM thread WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_processes
SELECT id, 0 FROM process WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_processes
DELETE FROM process WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_locations
SELECT id, 0 FROM location WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_locations
DELETE FROM location WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_functions
SELECT id, 0 FROM function WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_functions
DELETE FROM function WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_files
SELECT id, 0 FROM file WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_files
DELETE FROM file WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_modules
SELECT id, 0 FROM module WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_modules
DELETE FROM module WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;
