SELECT id, path, modified_ns, symbol_level, problem, missing_file
FROM module WHERE recording_id = :recording ORDER BY id
