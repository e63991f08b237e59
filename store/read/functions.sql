SELECT id, name, symbol, line FROM function WHERE recording_id = :recording ORDER BY id
