-- Trees of stacks, and blocks of samples. A statement that gives blocks has the columns of BlockHead.

-- name: insert_tree
INSERT INTO tree (recording_id) VALUES (?1) RETURNING id;

-- name: insert_stack
INSERT INTO stack (key, base, skipped, locations) VALUES (?2, ?3, ?4, ?5);

-- name: scan_stacks
SELECT take(key, base, skipped, locations) FROM stack
WHERE key > ?2 << 20 AND key < ?2 + 1 << 20;

-- name: delete_stacks
-- The last first, as they stand on those before them.
DELETE FROM stack
WHERE key < ?2 + 1 << 20
  AND key > max(?2 << 20, (SELECT max(key) FROM stack WHERE key < ?2 + 1 << 20) - ?3);

-- name: delete_tree
DELETE FROM tree WHERE id = ?2;

-- name: next_tree
SELECT min(id) FROM tree WHERE recording_id = ?1 AND id > ?2;

-- name: unused_tree
SELECT id FROM tree
WHERE recording_id = ?1 AND NOT EXISTS (SELECT 1 FROM block WHERE block.tree = tree.id) LIMIT 1;

-- name: insert_block
INSERT INTO block (recording_id, state, time_ns, span_ns, tree, folds, entry_count, samples,
                   extra_ns, lost, truncated, kernel_only, stack_limit, entries)
VALUES (?1, ?14, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13);

-- name: delete_block
DELETE FROM block WHERE id = ?2;

-- name: block_entries
SELECT stack_limit, entries FROM block WHERE id = ?2;

-- name: blocks_between
-- The blocks that overlap [?2, ?3), in the set of states ?4.
SELECT * FROM private_heads
WHERE id IN (SELECT id FROM block WHERE recording_id = ?1 AND time_ns < ?3
                                    AND (time_ns + span_ns > ?2 OR span_ns = 0))
  AND samples > 0 AND ?4 >> state & 1
ORDER BY tree, id;

-- name: next_blocks
SELECT * FROM private_heads
WHERE id IN (SELECT id FROM block WHERE recording_id = ?1 AND id > ?2 ORDER BY +id LIMIT ?3)
ORDER BY id;

-- name: oldest_blocks
SELECT * FROM private_heads
WHERE recording_id = ?1 AND time_ns = (SELECT min(time_ns) FROM block WHERE recording_id = ?1)
  AND time_ns + span_ns <= ?2
LIMIT ?3;

-- name: narrow_block
SELECT * FROM private_heads
WHERE recording_id = ?1 AND time_ns >= ?2 AND time_ns < ?3 AND span_ns < ?4
ORDER BY time_ns LIMIT 1;

-- name: block_to_fold
-- A bin lies in the future once the clock has been put back.
SELECT * FROM private_heads
WHERE recording_id = ?1 AND folds < ?2 AND (time_ns + span_ns <= ?3 OR time_ns > ?4)
ORDER BY folds, time_ns LIMIT 1;

-- name: blocks_in_bin
SELECT * FROM private_heads
WHERE recording_id = ?1 AND time_ns >= ?2 AND time_ns < ?2 + ?3 AND span_ns <= ?3 AND +tree = ?4
  AND +folds < ?5
ORDER BY span_ns, entry_count;

-- name: count_blocks_in_bin
SELECT count(*) FROM block WHERE recording_id = ?1 AND time_ns = ?2 AND span_ns = ?3 AND +tree = ?4;
