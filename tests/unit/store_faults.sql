-- Names each rule of the tables that is broken. A sound store gives no rows.
CREATE TEMP VIEW kept AS SELECT id FROM recording;

SELECT 'an entry has no stack or no thread' FROM private_samples AS s
WHERE NOT EXISTS (SELECT 1 FROM stack JOIN tree ON tree.id = key >> 20
                  WHERE key = s.stack_id AND recording_id = s.recording_id)
   OR NOT EXISTS (SELECT 1 FROM thread WHERE recording_id = s.recording_id AND id = s.thread)
LIMIT 1;

SELECT 'a stack has no tree, location or base' FROM stack AS s
LEFT JOIN tree AS t ON t.id = s.key >> 20
WHERE t.id IS NULL
   OR t.recording_id IN kept
      AND (EXISTS (SELECT 1 FROM json_each('[' || s.locations || ']') AS node
                   WHERE NOT EXISTS (SELECT 1 FROM location
                                     WHERE recording_id = t.recording_id AND id = node.value))
           OR base <= 0
           OR base > 0 AND NOT EXISTS (SELECT 1 FROM stack
                                       WHERE key = s.key - s.base AND key >> 20 = t.id
                                         AND json_array_length('[' || locations || ']') > s.skipped))
LIMIT 1;

SELECT 'a thread has no process' FROM thread AS t
WHERE recording_id IN kept
  AND NOT EXISTS (SELECT 1 FROM process WHERE recording_id = t.recording_id AND id = t.process)
LIMIT 1;

SELECT 'a frame has no module, function or file' FROM private_location_frames AS f
WHERE recording_id IN kept
  AND (module > 0 AND NOT EXISTS (SELECT 1 FROM module
                                  WHERE recording_id = f.recording_id AND id = f.module)
       OR f.function > 0 AND NOT EXISTS (SELECT 1 FROM function
                                         WHERE recording_id = f.recording_id AND id = f.function)
       OR file > 0
          AND NOT EXISTS (SELECT 1 FROM file WHERE recording_id = f.recording_id AND id = f.file))
LIMIT 1;

SELECT 'recording ' || id || ' does not add up' FROM recording AS r
WHERE (samples, cpu_ns) != (SELECT coalesce(sum(count), 0), coalesce(sum(weight), 0)
                            FROM private_samples WHERE recording_id = r.id AND state = 0)
   OR (samples, cpu_ns, truncated, kernel_only)
      != (SELECT coalesce(sum(samples), 0), coalesce(sum(samples * r.period_ns + extra_ns), 0),
                 total(truncated), total(kernel_only)
          FROM block WHERE recording_id = r.id AND state = 0);

SELECT 'a probe does not add up' FROM probes AS p
WHERE stored != (SELECT count(tid) FROM events
                 WHERE recording_id = p.recording_id AND probe_id = p.probe_id)
LIMIT 1;

SELECT 'a block does not add up' FROM block AS b
WHERE (entry_count, samples)
      != (SELECT count(*), total(iif(b.span_ns, entry.value / b.stack_limit + 1, 1))
          FROM json_each(b.entries) AS thread, json_each(thread.value) AS entry)
LIMIT 1;
