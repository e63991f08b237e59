-- Names each rule of the tables that is broken. A sound store gives no rows.
CREATE TEMP VIEW kept AS SELECT id FROM recording;

SELECT 'a total has no stack or no thread' FROM total AS t
WHERE recording_id IN kept
  AND (NOT EXISTS (SELECT 1 FROM stack WHERE key = t.recording_id << 42 | t.stack)
       OR NOT EXISTS (SELECT 1 FROM thread WHERE recording_id = t.recording_id AND id = t.thread))
LIMIT 1;

SELECT 'a stack has no location or no callers' FROM stack AS s
WHERE key >> 42 IN kept
  AND (NOT EXISTS (SELECT 1 FROM location WHERE recording_id = s.key >> 42 AND id = s.location)
       OR callers <= 0
       OR callers > 0 AND NOT EXISTS (SELECT 1 FROM stack WHERE key = s.key - s.callers))
LIMIT 1;

SELECT 'a look-up leads to the wrong stack' FROM stack_lookup AS l
WHERE recording_id IN kept
  AND NOT EXISTS (SELECT 1 FROM stack WHERE key = l.recording_id << 42 | l.id
                  AND location = l.location AND coalesce(l.id - callers, 0) = l.callers)
LIMIT 1;

SELECT 'a thread has no process' FROM thread AS t
WHERE recording_id IN kept
  AND NOT EXISTS (SELECT 1 FROM process WHERE recording_id = t.recording_id AND id = t.process)
LIMIT 1;

SELECT 'a location lacks frames or its module' FROM location AS l
WHERE recording_id IN kept
  AND (frame_count != (SELECT count(*) FROM frame
                       WHERE recording_id = l.recording_id AND location = l.id)
       OR module > 0
          AND NOT EXISTS (SELECT 1 FROM module WHERE recording_id = l.recording_id AND id = l.module))
LIMIT 1;

SELECT 'a frame has no location, function or file' FROM frame AS f
WHERE recording_id IN kept
  AND (NOT EXISTS (SELECT 1 FROM location WHERE recording_id = f.recording_id AND id = f.location)
       OR function > 0 AND NOT EXISTS (SELECT 1 FROM function
                                       WHERE recording_id = f.recording_id AND id = f.function)
       OR file > 0
          AND NOT EXISTS (SELECT 1 FROM file WHERE recording_id = f.recording_id AND id = f.file))
LIMIT 1;

SELECT 'recording ' || id || ' does not add up' FROM recording AS r
WHERE (samples, cpu_ns) != (SELECT coalesce(sum(count), 0), coalesce(sum(weight_ns), 0)
                            FROM samples WHERE recording_id = r.id)
   OR (samples, cpu_ns) != (SELECT coalesce(sum(count), 0),
                                   coalesce(sum(count * r.period_ns + extra_ns), 0)
                            FROM total WHERE recording_id = r.id);

SELECT 'a bin does not add up' FROM bin AS b
WHERE recording_id IN kept
  AND samples != (SELECT coalesce(sum(count), 0) FROM total
                  WHERE recording_id = b.recording_id AND time_ns = b.time_ns)
LIMIT 1;
