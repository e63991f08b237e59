-- The public views, which docs/sql.md describes. They need nothing but the stock sqlite3 shell.
-- Views named private_* are not part of the interface.
--
-- None of them has a GROUP BY or a UNION at its top level. SQLite therefore merges each into the
-- query that uses it, and any condition on the recording picks a range of keys before the work
-- starts. What needs grouping or recursion is a correlated subquery, whose rows come back through
-- json_each(). Names come from subqueries rather than joins, so only those asked for are read.

CREATE VIEW recordings AS
SELECT id, uuid, name, kind, host, command, start_ns, end_ns, event, frequency, samples, lost,
       truncated,
       CASE WHEN finished THEN 'finished' WHEN interrupted THEN 'interrupted' ELSE 'unfinished' END
           AS status,
       iif(event = 'cpu-clock', cpu_ns, NULL) AS cpu_ns, kernel_only, kernel_cpu_ns, runs,
       iif(event = 'cpu-clock', NULL, cpu_ns) AS weight_events
FROM recording;

CREATE VIEW processes AS
SELECT recording_id << 42 | id AS process_id, recording_id, pid, parent_pid, comm, argv, uid, unit,
       start_ns, end_ns, run
FROM process;

CREATE VIEW modules AS
SELECT recording_id, path AS module, build_id,
       CASE symbol_level WHEN 3 THEN 'lines' WHEN 2 THEN 'functions' WHEN 1 THEN 'exported'
                         ELSE 'none' END AS symbols,
       problem, missing_file
FROM module;

-- The rows of `sample` for a `record`, and those of `total` for the always-on profile. The other
-- table gives its one row of zeros. An outer join would fix the order of a user's joins.
CREATE VIEW private_samples AS
SELECT r.id AS recording_id,
       iif(r.kind = 'record', r.start_ns + s.offset_ns, b.time_ns) AS time_ns, t.span_ns,
       s.thread + t.thread AS thread, s.stack + t.stack AS stack, t.count,
       t.count * r.period_ns + t.extra_ns + s.extra_ns AS weight, r.event = 'cpu-clock' AS timed
FROM recording AS r
JOIN sample AS s ON s.recording_id = iif(r.kind = 'record', r.id, 0)
JOIN bin AS b ON b.recording_id = iif(r.kind = 'record', 0, r.id)
JOIN total AS t ON t.recording_id = +b.recording_id AND t.time_ns = +b.time_ns;

CREATE VIEW private_threads AS
SELECT t.recording_id, t.id, t.process, p.pid, t.tid, t.comm, p.unit
FROM thread AS t
JOIN process AS p ON p.recording_id = t.recording_id AND p.id = t.process;

CREATE VIEW samples AS
SELECT recording_id, time_ns, span_ns,
       (SELECT recording_id << 42 | process FROM thread
        WHERE recording_id = s.recording_id AND id = s.thread) AS process_id,
       (SELECT pid FROM private_threads WHERE recording_id = s.recording_id AND id = s.thread)
           AS pid,
       (SELECT tid FROM thread WHERE recording_id = s.recording_id AND id = s.thread) AS tid,
       (SELECT comm FROM thread WHERE recording_id = s.recording_id AND id = s.thread) AS comm,
       (SELECT unit FROM private_threads WHERE recording_id = s.recording_id AND id = s.thread)
           AS unit,
       'cpu' AS state, recording_id << 42 | stack AS stack_id, count,
       iif(timed, weight, NULL) AS weight_ns, iif(timed, NULL, weight) AS weight_events
FROM private_samples AS s;

-- The walk up the tree gives one number for each location: the depth of its first frame << 42 | id.
CREATE VIEW private_frames AS
SELECT s.key AS stack_id, l.recording_id, (step.value >> 42) + f.depth AS depth, l.module,
       l.address, l.part, l.follows_body, f.function, f.file, f.line, f.own,
       f.depth < l.frame_count - 1 AS inlined
FROM stack AS s
CROSS JOIN json_each((
    WITH RECURSIVE walk (next, location, depth) AS (
        SELECT s.key - s.callers, s.location, 0
        UNION ALL
        SELECT up.key - up.callers, up.location,
               walk.depth + (SELECT frame_count FROM location
                             WHERE recording_id = up.key >> 42 AND id = walk.location)
        FROM walk JOIN stack AS up ON up.key = walk.next)
    SELECT json_group_array(depth << 42 | location) FROM walk)) AS step
CROSS JOIN location AS l ON l.recording_id = s.key >> 42 AND l.id = step.value & (1 << 42) - 1
CROSS JOIN frame AS f ON f.recording_id = +l.recording_id AND f.location = +l.id;

CREATE VIEW private_named_frames AS
SELECT stack_id, depth, address, line, inlined, own, part, follows_body,
       (SELECT path FROM module WHERE recording_id = f.recording_id AND id = f.module) AS module,
       (SELECT build_id FROM module WHERE recording_id = f.recording_id AND id = f.module)
           AS build_id,
       (SELECT name FROM function WHERE recording_id = f.recording_id AND id = f.function)
           AS function,
       (SELECT symbol FROM function WHERE recording_id = f.recording_id AND id = f.function)
           AS symbol,
       (SELECT path FROM file WHERE recording_id = f.recording_id AND id = f.file) AS file
FROM private_frames AS f;

CREATE VIEW stack_frames AS
SELECT stack_id, depth, module, build_id, address, function, symbol, file, line, inlined, own,
       CASE WHEN depth = 0 THEN
           CASE part WHEN 1 THEN 'body' WHEN 2 THEN 'prologue' WHEN 3 THEN 'epilogue'
                     WHEN 4 THEN 'return' END
       END AS part
FROM private_named_frames;

-- Both profiles, which differ only in what makes a row. The walk has a row for each location on each
-- stack, so it deals in numbers alone, and names are looked up once a location. A location carries
-- the stacks that it is on as '"id":ns,...', from which a row's total counts each stack once.
-- `ownership` is 1 at a stack's innermost location with the user's code, 0 inside it, and 2 outside.
CREATE VIEW private_profile AS
SELECT r.id AS recording_id, grouping.value AS by_line,
       iif(r.event = 'cpu-clock', 1, NULL) AS if_time,
       iif(r.event = 'cpu-clock', NULL, 1) AS if_events,
       row.value ->> 0 AS place, row.value ->> 1 AS line, row.value ->> 2 AS function,
       row.value ->> 3 AS self_samples, row.value ->> 4 AS self_ns, row.value ->> 5 AS own_ns,
       row.value ->> 6 AS total_ns, row.value ->> 7 AS prologue_ns, row.value ->> 8 AS epilogue_ns,
       row.value ->> 9 AS return_ns, row.value ->> 10 AS skid_ns
FROM recording AS r
JOIN json_each('[0, 1]') AS grouping
JOIN json_each((
    WITH RECURSIVE walk (next, location, stack, ns, leaf_samples, ownership) AS (
        SELECT s.key - s.callers, s.location, '"' || w.stack || '":' || w.ns, w.ns, w.count,
               EXISTS (SELECT 1 FROM frame
                       WHERE recording_id = r.id AND location = s.location AND own)
        FROM (SELECT stack, sum(count) AS count, sum(count) * r.period_ns + sum(extra_ns) AS ns
              FROM total WHERE recording_id = r.id AND state = 0 GROUP BY stack) AS w
        CROSS JOIN stack AS s ON s.key = r.id << 42 | w.stack
        UNION ALL
        SELECT s.key - s.callers, s.location, walk.stack, walk.ns, 0,
               iif(walk.ownership, 2,
                   EXISTS (SELECT 1 FROM frame
                           WHERE recording_id = r.id AND location = s.location AND own))
        FROM walk JOIN stack AS s ON s.key = walk.next),
    visit AS (
        SELECT location, group_concat(stack) AS stacks, sum(leaf_samples) AS self_samples,
               sum(iif(leaf_samples, ns, 0)) AS self_ns, sum(iif(ownership = 1, ns, 0)) AS own_ns
        FROM walk GROUP BY location),
    hit AS (
        SELECT iif(grouping.value,
                   (SELECT path FROM file
                    WHERE recording_id = r.id AND id = f.file AND f.line IS NOT NULL),
                   (SELECT path FROM module WHERE recording_id = r.id AND id = l.module)) AS place,
               iif(grouping.value, f.line, NULL) AS row_line,
               (SELECT name FROM function WHERE recording_id = r.id AND id = f.function) AS name,
               v.stacks, l.part, l.follows_body, (f.depth = 0) * v.self_samples AS self_samples,
               (f.depth = 0) * v.self_ns AS self_ns,
               iif(v.own_ns AND f.depth = (SELECT min(depth) FROM frame
                                           WHERE recording_id = r.id AND location = l.id AND own),
                   v.own_ns, 0) AS own_ns
        FROM visit AS v
        CROSS JOIN location AS l ON l.recording_id = r.id AND l.id = v.location
        CROSS JOIN frame AS f ON f.recording_id = r.id AND f.location = v.location),
    figures AS (
        SELECT place, row_line, name, '{' || group_concat(stacks) || '}' AS stacks,
               sum(self_samples) AS self_samples, sum(self_ns) AS self_ns, sum(own_ns) AS own_ns,
               sum((part = 2) * self_ns) AS prologue_ns, sum((part = 3) * self_ns) AS epilogue_ns,
               sum((part = 4) * self_ns) AS return_ns,
               sum((part IN (2, 3) AND follows_body) * self_ns) AS skid_ns
        FROM hit GROUP BY place, row_line, name)
    SELECT json_group_array(json_array(
               place, row_line, name, self_samples, self_ns, own_ns,
               (SELECT sum(value) FROM (SELECT DISTINCT key, value FROM json_each(stacks))),
               prologue_ns, epilogue_ns, return_ns, skid_ns))
    FROM figures)) AS row;

CREATE VIEW function_profile AS
SELECT recording_id, place AS module, function, self_samples, if_time * self_ns AS self_ns,
       if_time * own_ns AS own_ns, if_time * total_ns AS total_ns,
       if_time * prologue_ns AS prologue_ns, if_time * epilogue_ns AS epilogue_ns,
       if_time * return_ns AS return_ns, if_time * 0 AS wait_ns, NULL AS calls,
       if_time * skid_ns AS skid_ns, if_events * self_ns AS self_events,
       if_events * own_ns AS own_events, if_events * total_ns AS total_events
FROM private_profile WHERE by_line = 0;

CREATE VIEW line_profile AS
SELECT recording_id, place AS file, line, function, self_samples, if_time * self_ns AS self_ns,
       if_time * own_ns AS own_ns, if_time * total_ns AS total_ns,
       if_time * prologue_ns AS prologue_ns, if_time * epilogue_ns AS epilogue_ns,
       if_time * return_ns AS return_ns, if_time * 0 AS wait_ns,
       if_time * skid_ns AS skid_ns, if_events * self_ns AS self_events,
       if_events * own_ns AS own_events, if_events * total_ns AS total_events
FROM private_profile WHERE by_line = 1;
