SELECT id, name, symbol, line FROM function WHERE recording_id = :recording AND id BETWEEN :first AND :last ORDER BY id
