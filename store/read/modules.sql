SELECT id, path, modified_ns, symbol_level, problem, missing_file,
       (SELECT id FROM recording WHERE id = :recording AND kind != 'continuous'), build_id, identity
FROM module WHERE recording_id = :recording AND id BETWEEN :first AND :last ORDER BY id
