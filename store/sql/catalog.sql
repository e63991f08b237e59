-- The rows that samples refer to. A find statement gives the id, and whether the row is blank.
-- Each names its index: without statistics, SQLite would rather scan the recording's rows.

-- name: last_ids
-- In the order of the enumeration Table.
SELECT (SELECT max(id) FROM thread WHERE recording_id = ?1),
       (SELECT max(id) FROM process WHERE recording_id = ?1),
       (SELECT max(id) FROM location WHERE recording_id = ?1),
       (SELECT max(id) FROM function WHERE recording_id = ?1),
       (SELECT max(id) FROM file WHERE recording_id = ?1),
       (SELECT max(id) FROM module WHERE recording_id = ?1);

-- name: find_thread
SELECT id, FALSE FROM thread INDEXED BY thread_lookup
WHERE recording_id = ?1 AND lookup = ?2 AND process = ?3 AND tid IS ?4 AND comm IS ?5;

-- name: insert_thread
INSERT INTO thread (recording_id, lookup, process, tid, comm, id) VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- name: find_process
SELECT id, FALSE FROM process INDEXED BY process_lookup
WHERE recording_id = ?1 AND lookup = ?2 AND pid IS ?3;

-- name: insert_process
INSERT INTO process (recording_id, lookup, pid, parent_pid, comm, argv, uid, unit, start_ns, end_ns,
                     id)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11);

-- name: update_process
UPDATE process
SET pid = ?3, parent_pid = ?4, comm = ?5, argv = ?6, uid = ?7, unit = ?8, start_ns = ?9,
    end_ns = ?10
WHERE recording_id = ?1 AND id = ?2;

-- name: set_process_run
UPDATE process SET run = ?3 WHERE recording_id = ?1 AND id = ?2;

-- name: find_module
SELECT id, FALSE FROM module INDEXED BY module_lookup
WHERE recording_id = ?1 AND lookup = ?2 AND path = ?3 AND identity IS ?4;

-- name: insert_module
INSERT INTO module (recording_id, lookup, path, identity, build_id, modified_ns, id)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7);

-- name: update_module
UPDATE module SET symbol_level = ?3, problem = ?4, missing_file = ?5
WHERE recording_id = ?1 AND id = ?2;

-- name: insert_code
INSERT OR IGNORE INTO code (recording_id, module, address, size_bytes, packed)
VALUES (?1, ?2, ?3, ?4, ?5);

-- name: find_function
SELECT id, FALSE FROM function INDEXED BY function_lookup
WHERE recording_id = ?1 AND lookup = ?2 AND name IS ?3 AND symbol IS ?4 AND line IS ?5;

-- name: insert_function
INSERT INTO function (recording_id, lookup, name, symbol, line, id) VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- name: list_functions
SELECT id, name, symbol, line FROM function WHERE recording_id = ?1;

-- name: find_file
SELECT id, FALSE FROM file INDEXED BY file_lookup
WHERE recording_id = ?1 AND lookup = ?2 AND path = ?3;

-- name: insert_file
INSERT INTO file (recording_id, lookup, path, id) VALUES (?1, ?2, ?3, ?4);

-- name: list_files
SELECT id, path FROM file WHERE recording_id = ?1;

-- name: find_location
SELECT id, part = 0 AND coalesce(function_offset, function, file, inlined) IS NULL
FROM location INDEXED BY location_lookup
WHERE recording_id = ?1 AND lookup = ?2 AND module IS ?3 AND address IS ?4 AND role = ?5;

-- name: insert_location
INSERT INTO location (recording_id, id, part, follows_body, function_offset, function, file, line,
                      own, inlined, unoptimized, lookup, module, address, role)
VALUES (?1, ?2, ?3, ?4, ?14 - ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15);

-- name: update_location
UPDATE location
SET part = ?3, follows_body = ?4, function_offset = address - ?5, function = ?6, file = ?7,
    line = ?8, own = ?9, inlined = ?10, unoptimized = unoptimized OR ?11
WHERE recording_id = ?1 AND id = ?2;

-- name: scan_location_names
SELECT take(id, module, function, file, inlined) FROM location
WHERE recording_id = ?1 AND id BETWEEN ?2 AND ?3;

-- name: is_continuous
SELECT kind = 'continuous' FROM recording WHERE id = ?1;

-- name: list_lacking_modules
SELECT id, path, build_id, identity, modified_ns, symbol_level, missing_file
FROM module WHERE recording_id = ?1 AND (symbol_level < ?2 OR missing_file IS NOT NULL);

-- name: list_locations
SELECT l.id, l.address, l.role, count(f.line) > 0, count(n.name), l.part, l.follows_body,
       l.address - l.function_offset
FROM location AS l
CROSS JOIN private_location_frames AS f ON f.recording_id = ?1 AND f.location = l.id
LEFT JOIN function AS n ON n.recording_id = ?1 AND n.id = f.function
WHERE l.recording_id = ?1 AND l.module = ?2
GROUP BY l.id;
