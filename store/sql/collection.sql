-- Collecting garbage. A sweep gives ids from ?2 down, each with two that its row refers to.

-- name: read_totals
SELECT time_ns, stack, thread, state, span_ns, count, extra_ns FROM total
WHERE recording_id = ?1 AND (time_ns, stack, thread, state) > (?2, ?3, ?4, ?5)
ORDER BY time_ns, stack, thread, state LIMIT ?6;

-- name: frame_names
SELECT function, file FROM frame WHERE recording_id = ?1 AND location = ?2;

-- name: sweep_stacks
SELECT key - (?1 << 42), key - (?1 << 42) - callers, location FROM stack
WHERE key BETWEEN ?1 << 42 AND ?1 << 42 | ?2 ORDER BY key DESC LIMIT ?3;

-- name: drop_stacks
DELETE FROM stack WHERE key BETWEEN ?1 << 42 | ?2 AND ?1 << 42 | ?3;

-- name: drop_stack_lookup
DELETE FROM stack_lookup WHERE recording_id = ?1 AND callers = ?3 AND location = ?4 AND id = ?2;

-- name: drop_frames
DELETE FROM frame WHERE recording_id = ?1 AND location BETWEEN ?2 AND ?3;

-- name: sweep_threads
SELECT id, process, 0 FROM thread WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_threads
DELETE FROM thread WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_processes
SELECT id, 0, 0 FROM process WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_processes
DELETE FROM process WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_locations
SELECT id, module, 0 FROM location WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_locations
DELETE FROM location WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_functions
SELECT id, 0, 0 FROM function WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_functions
DELETE FROM function WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_files
SELECT id, 0, 0 FROM file WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_files
DELETE FROM file WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: sweep_modules
SELECT id, 0, 0 FROM module WHERE recording_id = ?1 AND id <= ?2 ORDER BY id DESC LIMIT ?3;

-- name: drop_modules
DELETE FROM module WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;
