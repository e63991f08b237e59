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
       iif(event = 'cpu-clock', NULL, cpu_ns) AS weight_events,
       iif(off_cpu, blocked_ns, NULL) AS blocked_ns, iif(off_cpu, runnable_ns, NULL) AS runnable_ns
FROM recording;

CREATE VIEW processes AS
SELECT recording_id << 42 | id AS process_id, recording_id, pid, parent_pid, comm, argv, uid, unit,
       start_ns, end_ns, run
FROM process WHERE recording_id NOT IN discarded;

CREATE VIEW modules AS
SELECT recording_id, path AS module, build_id,
       CASE symbol_level WHEN 3 THEN 'lines' WHEN 2 THEN 'functions' WHEN 1 THEN 'exported'
                         ELSE 'none' END AS symbols,
       problem, missing_file
FROM module WHERE recording_id NOT IN discarded;

CREATE VIEW private_heads AS
SELECT id, time_ns, span_ns, tree, folds, entry_count, samples, extra_ns, lost, truncated,
       kernel_only, state, recording_id
FROM block;

-- A `record`'s entries are unpacked by the first two steps, and a bin's by the last two. The other
-- pair gives one row of zeros. So a condition on the time passes over a bin without unpacking it.
-- Each step needs the one before, which orders them: CROSS JOIN would also order a user's joins.
CREATE VIEW private_samples AS
SELECT r.id AS recording_id, b.time_ns + sample.value / b.stack_limit AS time_ns, b.span_ns,
       CAST(iif(b.span_ns, totals.key, samples.key) AS INTEGER) AS thread,
       b.tree << 20 | (sample.value + total.value) % b.stack_limit AS stack_id,
       total.value / b.stack_limit + 1 AS count,
       (total.value / b.stack_limit + 1) * r.period_ns
           + CAST(ltrim(iif(b.span_ns, totals.key, samples.key), '0123456789') AS INTEGER) AS weight,
       r.event = 'cpu-clock' AS timed, b.state
FROM recording AS r
JOIN block AS b ON b.recording_id = +r.id AND b.state <= 2
JOIN json_each(iif(b.span_ns, '[0]', b.entries)) AS samples
JOIN json_each(samples.value) AS sample
JOIN json_each(iif(b.span_ns > sample.value * 0, b.entries, '0')) AS totals
JOIN json_each(totals.value) AS total;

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
       CASE state WHEN 0 THEN 'cpu' WHEN 1 THEN 'blocked' ELSE 'runnable' END AS state,
       stack_id, count,
       iif(timed, weight, NULL) AS weight_ns, iif(timed, NULL, weight) AS weight_events
FROM private_samples AS s;

-- A location's frames. Its outermost is the 0 that is put after the others.
CREATE VIEW private_location_frames AS
SELECT l.recording_id, l.id AS location, f.key AS depth, l.module, l.part, l.follows_body,
       iif(f.type = 'array', nullif(f.value ->> 0, 0), l.function) AS function,
       iif(f.type = 'array', nullif(f.value ->> 1, 0), l.file) AS file,
       iif(f.type = 'array', nullif(f.value ->> 2, 0), l.line) AS line,
       iif(f.type = 'array', f.value ->> 3, l.own) AS own
FROM location AS l
JOIN json_each(iif(l.inlined IS NULL, '[0]', json_insert(l.inlined, '$[#]', 0))) AS f;

-- The locations that have a frame of the user's code.
CREATE VIEW private_owned AS
SELECT recording_id, id AS location FROM location WHERE own OR inlined GLOB '*,1]*';

-- The walk gives one number for each frame: the location's id, and above bit 42 which of its
-- inlined frames it is, from 1, or 0 for its outermost.
CREATE VIEW private_frames AS
SELECT s.key AS stack_id, l.recording_id, step.key AS depth, l.module, l.address, l.part,
       l.follows_body, step.value >> 42 > 0 AS inlined,
       iif(step.value >> 42, nullif(l.inlined ->> ((step.value >> 42) - 1) ->> 0, 0), l.function)
           AS function,
       iif(step.value >> 42, nullif(l.inlined ->> ((step.value >> 42) - 1) ->> 1, 0), l.file)
           AS file,
       iif(step.value >> 42, nullif(l.inlined ->> ((step.value >> 42) - 1) ->> 2, 0), l.line)
           AS line,
       iif(step.value >> 42, l.inlined ->> ((step.value >> 42) - 1) ->> 3, l.own) AS own
FROM stack AS s
CROSS JOIN tree AS t ON t.id = s.key >> 20
CROSS JOIN json_each((
    WITH RECURSIVE walk (locations, first, next, next_first) AS (
        SELECT s.locations, 0, s.key - s.base, s.skipped
        UNION ALL
        SELECT up.locations, walk.next_first, up.key - up.base, up.skipped
        FROM walk JOIN stack AS up ON up.key = walk.next)
    SELECT '[' || group_concat(
               iif(place.inlined IS NULL, '',
                   (SELECT group_concat(key + 1 << 42 | place.id) FROM json_each(place.inlined))
                       || ',')
               || place.id) || ']'
    FROM walk
    CROSS JOIN json_each('[' || walk.locations || ']') AS node ON node.key >= walk.first
    CROSS JOIN location AS place ON place.recording_id = t.recording_id AND place.id = node.value
    )) AS step
CROSS JOIN location AS l ON l.recording_id = +t.recording_id AND l.id = step.value & (1 << 42) - 1;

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

CREATE VIEW probes AS
SELECT recording_id, id AS probe_id, name,
       CASE role WHEN 0 THEN 'count' WHEN 1 THEN 'mark' WHEN 2 THEN 'start' WHEN 3 THEN 'end'
                 ELSE 'phase' END AS kind,
       module, function, file, line, hits, stored, hits * cost_each_ns AS cost_ns, caveat
FROM probe WHERE recording_id NOT IN discarded;

-- An instruction that two patterns picked counts once.
CREATE VIEW private_counts AS
SELECT DISTINCT recording_id, module, function, file_offset, hits FROM probe
WHERE role = 0 AND function IS NOT NULL;

-- At a return address the caller is the innermost frame. At the probe's own, it is the frame that
-- the function is inlined into.
CREATE VIEW calls AS
SELECT p.recording_id, p.module, p.function,
       (SELECT name FROM function WHERE recording_id = p.recording_id AND id = f.function)
           AS caller,
       (SELECT path FROM file WHERE recording_id = p.recording_id AND id = f.file) AS file,
       f.line, c.hits AS calls
FROM probe AS p
JOIN probe_caller AS c ON c.recording_id = p.recording_id AND c.probe = p.id
JOIN location AS l ON l.recording_id = c.recording_id AND l.id = c.location
JOIN private_location_frames AS f ON f.recording_id = l.recording_id AND f.location = l.id
WHERE (p.recording_id, p.id) IN (SELECT recording_id, min(id) FROM probe WHERE role = 0
                                 GROUP BY recording_id, module, function, file_offset)
  AND p.recording_id NOT IN discarded
  AND f.depth = iif(l.role = 1, 0,
                    (SELECT min(depth) + 1 FROM private_location_frames AS own
                     JOIN function ON function.recording_id = l.recording_id AND id = own.function
                     WHERE own.recording_id = l.recording_id AND location = l.id
                       AND name = p.function));

CREATE VIEW private_events AS
SELECT r.id AS recording_id, b.time_ns + (e.value ->> 0) AS time_ns, e.value ->> 1 AS thread,
       e.value ->> 2 AS probe, e.value AS entry
FROM recording AS r
JOIN event_block AS b ON b.recording_id = +r.id
JOIN json_each(b.entries) AS e;

CREATE VIEW events AS
SELECT recording_id,
       (SELECT name FROM probe WHERE recording_id = e.recording_id AND id = e.probe) AS name,
       time_ns,
       (SELECT pid FROM private_threads WHERE recording_id = e.recording_id AND id = e.thread)
           AS pid,
       (SELECT tid FROM thread WHERE recording_id = e.recording_id AND id = e.thread) AS tid,
       entry ->> 3 AS cpu,
       (SELECT file FROM probe WHERE recording_id = e.recording_id AND id = e.probe) AS file,
       (SELECT line FROM probe WHERE recording_id = e.recording_id AND id = e.probe) AS line,
       (SELECT kind FROM probes WHERE recording_id = e.recording_id AND probe_id = e.probe) AS kind,
       (SELECT json_group_object(n.value, e.entry -> 4 -> n.key)
        FROM probe AS p, json_each(p.value_names) AS n
        WHERE p.recording_id = e.recording_id AND p.id = e.probe) AS args,
       (SELECT recording_id << 42 | process FROM thread
        WHERE recording_id = e.recording_id AND id = e.thread) AS process_id,
       probe AS probe_id
FROM private_events AS e;

CREATE VIEW spans AS
SELECT recording_id,
       (SELECT name FROM probe WHERE recording_id = e.recording_id AND id = e.probe) AS name,
       (SELECT pid FROM private_threads WHERE recording_id = e.recording_id AND id = e.thread)
           AS pid,
       (SELECT tid FROM thread WHERE recording_id = e.recording_id AND id = e.thread) AS tid,
       time_ns - (entry ->> 5) AS start_ns, time_ns AS end_ns,
       (SELECT json_group_object(n.value, e.entry -> 7 -> n.key)
        FROM probe AS p, json_each(p.value_names) AS n
        WHERE p.recording_id = e.recording_id AND p.id = e.entry ->> 6) AS args,
       (SELECT json_group_object(n.value, e.entry -> 4 -> n.key)
        FROM probe AS p, json_each(p.value_names) AS n
        WHERE p.recording_id = e.recording_id AND p.id = e.probe) AS end_args,
       (SELECT recording_id << 42 | process FROM thread
        WHERE recording_id = e.recording_id AND id = e.thread) AS process_id
FROM private_events AS e WHERE entry ->> 5 IS NOT NULL;

-- Both profiles, which differ only in what makes a row. The walk has a row for each stack and each
-- run of locations that it stands on. A run carries the stacks that it is on as '"id":ns,...', and
-- hands them to its locations, so that a row's total can count each stack once. Time off the CPU is
-- negative there. `owner` is the place in the run of the stack's innermost location with the user's
-- code, or -1 outside that.
CREATE VIEW private_profile AS
SELECT r.id AS recording_id, grouping.value AS by_line,
       iif(r.event = 'cpu-clock', 1, NULL) AS if_time,
       iif(r.event = 'cpu-clock', NULL, 1) AS if_events,
       row.value ->> 0 AS place, row.value ->> 1 AS line, row.value ->> 2 AS function,
       row.value ->> 3 AS self_samples, row.value ->> 4 AS self_ns, row.value ->> 5 AS own_ns,
       row.value ->> 6 AS total_ns, row.value ->> 7 AS prologue_ns, row.value ->> 8 AS epilogue_ns,
       row.value ->> 9 AS return_ns, row.value ->> 10 AS skid_ns,
       row.value ->> 11 AS wait_ns, row.value ->> 12 AS calls
FROM recording AS r
JOIN json_each('[0, 1]') AS grouping
JOIN json_each((
    WITH RECURSIVE walk (run, first, next, next_first, stack, ns, leaf_samples, owner) AS (
        SELECT s.key, 0, s.key - s.base, s.skipped, '"' || s.key || '":' || w.signed_ns,
               max(w.signed_ns, 0), w.count,
               (SELECT node.key FROM json_each('[' || s.locations || ']') AS node
                CROSS JOIN private_owned ON recording_id = r.id AND location = node.value)
        FROM (SELECT stack_id, iif(state, 0, sum(count)) AS count,
                     iif(state, -1, 1) * sum(weight) AS signed_ns
              FROM private_samples WHERE recording_id = r.id GROUP BY stack_id, state > 0) AS w
        CROSS JOIN stack AS s ON s.key = w.stack_id
        UNION ALL
        SELECT s.key, walk.next_first, s.key - s.base, s.skipped, walk.stack, walk.ns, 0,
               iif(walk.owner IS NOT NULL, -1,
                   (SELECT node.key FROM json_each('[' || s.locations || ']') AS node
                    CROSS JOIN private_owned ON recording_id = r.id AND location = node.value
                    WHERE node.key >= walk.next_first))
        FROM walk JOIN stack AS s ON s.key = walk.next),
    runs AS (
        SELECT run, first, group_concat(stack) AS stacks, sum(leaf_samples) AS self_samples,
               sum(iif(leaf_samples, ns, 0)) AS self_ns, max(owner) AS owner,
               sum(iif(owner >= 0, ns, 0)) AS own_ns
        FROM walk GROUP BY run, first),
    visit AS (
        SELECT node.value AS location, group_concat(stacks) AS stacks,
               sum((node.key = 0) * self_samples) AS self_samples,
               sum((node.key = 0) * self_ns) AS self_ns,
               sum((node.key IS owner) * own_ns) AS own_ns
        FROM runs
        CROSS JOIN stack AS s ON s.key = runs.run
        CROSS JOIN json_each('[' || s.locations || ']') AS node ON node.key >= runs.first
        GROUP BY node.value),
    hit AS (
        SELECT iif(grouping.value,
                   (SELECT path FROM file
                    WHERE recording_id = r.id AND id = f.file AND f.line IS NOT NULL),
                   (SELECT path FROM module WHERE recording_id = r.id AND id = f.module)) AS place,
               iif(grouping.value, f.line, NULL) AS row_line,
               (SELECT name FROM function WHERE recording_id = r.id AND id = f.function) AS name,
               v.stacks, f.part, f.follows_body, (f.depth = 0) * v.self_samples AS self_samples,
               (f.depth = 0) * v.self_ns AS self_ns,
               iif(v.own_ns AND f.depth = (SELECT min(depth) FROM private_location_frames
                                           WHERE recording_id = r.id AND location = v.location
                                             AND own),
                   v.own_ns, 0) AS own_ns,
               NULL AS calls
        FROM visit AS v
        CROSS JOIN private_location_frames AS f
            ON f.recording_id = r.id AND f.location = v.location
        UNION ALL
        SELECT module, NULL, function, '"0":0', 0, 0, 0, 0, 0, hits
        FROM private_counts WHERE recording_id = r.id AND NOT grouping.value),
    figures AS (
        SELECT place, row_line, name, '{' || group_concat(stacks) || '}' AS stacks,
               sum(self_samples) AS self_samples, sum(self_ns) AS self_ns, sum(own_ns) AS own_ns,
               sum((part = 2) * self_ns) AS prologue_ns, sum((part = 3) * self_ns) AS epilogue_ns,
               sum((part = 4) * self_ns) AS return_ns,
               sum((part IN (2, 3) AND follows_body) * self_ns) AS skid_ns, sum(calls) AS calls
        FROM hit GROUP BY place, row_line, name)
    SELECT json_group_array(json_array(
               place, row_line, name, self_samples, self_ns, own_ns,
               (SELECT sum(max(value, 0)) FROM (SELECT DISTINCT key, value FROM json_each(stacks))),
               prologue_ns, epilogue_ns, return_ns, skid_ns,
               iif(r.off_cpu, (SELECT -sum(min(value, 0))
                               FROM (SELECT DISTINCT key, value FROM json_each(stacks))), 0),
               calls))
    FROM figures)) AS row;

CREATE VIEW function_profile AS
SELECT recording_id, place AS module, function, self_samples, if_time * self_ns AS self_ns,
       if_time * own_ns AS own_ns, if_time * total_ns AS total_ns,
       if_time * prologue_ns AS prologue_ns, if_time * epilogue_ns AS epilogue_ns,
       if_time * return_ns AS return_ns, if_time * wait_ns AS wait_ns, calls,
       if_time * skid_ns AS skid_ns, if_events * self_ns AS self_events,
       if_events * own_ns AS own_events, if_events * total_ns AS total_events
FROM private_profile WHERE by_line = 0;

CREATE VIEW line_profile AS
SELECT recording_id, place AS file, line, function, self_samples, if_time * self_ns AS self_ns,
       if_time * own_ns AS own_ns, if_time * total_ns AS total_ns,
       if_time * prologue_ns AS prologue_ns, if_time * epilogue_ns AS epilogue_ns,
       if_time * return_ns AS return_ns, if_time * wait_ns AS wait_ns,
       if_time * skid_ns AS skid_ns, if_events * self_ns AS self_events,
       if_events * own_ns AS own_events, if_events * total_ns AS total_events
FROM private_profile WHERE by_line = 1;
