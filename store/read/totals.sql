-- Time on the CPU in the bins that overlap [since, until). Bins do not overlap each other, so the
-- scan starts at the last one that begins by `since`.
SELECT take(stack, thread, count, extra_ns, time_ns, span_ns)
FROM total
WHERE recording_id = :recording AND state = 0 AND time_ns < :until
  AND time_ns >= coalesce((SELECT max(time_ns) FROM total
                           WHERE recording_id = :recording AND time_ns <= :since), :since)
