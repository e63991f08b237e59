SELECT id, path FROM file WHERE recording_id = :recording AND id BETWEEN :first AND :last ORDER BY id
