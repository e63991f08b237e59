-- Probes and their events.

-- name: insert_probe
INSERT INTO probe (recording_id, id, role, name, module, file_offset, function, file, line,
                   caveat, value_names)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, '[]');

-- name: name_probe_value
UPDATE probe SET value_names = json_insert(value_names, '$[#]', ?3)
WHERE recording_id = ?1 AND id = ?2;

-- name: count_probe
UPDATE probe SET hits = ?3, stored = ?4, cost_each_ns = ?5 WHERE recording_id = ?1 AND id = ?2;

-- name: set_probe_caller
INSERT OR REPLACE INTO probe_caller (recording_id, probe, id, location, hits)
VALUES (?1, ?2, ?3, ?4, ?5);

-- name: list_probe_callers
SELECT probe, location, sum(hits) FROM probe_caller WHERE recording_id = ?1 GROUP BY 1, 2;

-- name: insert_events
INSERT INTO event_block (recording_id, time_ns, entries) VALUES (?1, ?2, ?3);

-- name: list_probes
SELECT role, name, module, file_offset, function, file, line, hits, stored, cost_each_ns,
       value_names ->> 0, value_names ->> 1, value_names ->> 2, value_names ->> 3,
       value_names ->> 4, value_names ->> 5, caveat
FROM probe WHERE recording_id = ?1 ORDER BY id;

-- name: list_events
SELECT time_ns, entries FROM event_block WHERE recording_id = ?1 ORDER BY id;
