SELECT time_ns, thread, location, address, operation, expected, owner_tid, held_ns, stands_for
FROM futex WHERE recording_id = :recording ORDER BY time_ns
