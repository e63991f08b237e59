-- Of the functions that start at or before the address, only the last can hold it.
SELECT c.packed
FROM module AS m
CROSS JOIN code AS c
    ON c.recording_id = m.recording_id AND c.module = m.id
   AND c.address = (SELECT max(address) FROM code
                    WHERE recording_id = m.recording_id AND module = m.id AND address <= ?4)
WHERE m.recording_id = ?1 AND m.path = ?2 AND m.identity = ?3 AND ?4 < c.address + c.size_bytes
