SELECT id, module, address - function_offset, part, follows_body, unoptimized, function, file, line,
       own, inlined, address, role
FROM location WHERE recording_id = :recording AND id BETWEEN :first AND :last ORDER BY id
