SELECT id, path FROM file WHERE recording_id = :recording ORDER BY id
