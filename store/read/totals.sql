-- Time on the CPU in the bins that overlap [since, until). Bins overlap each other while they merge,
-- and after the clock was put back, so the scan starts at the first one that ends after `since`.
SELECT take(stack, thread, count, extra_ns, time_ns, span_ns)
FROM total
WHERE recording_id = :recording AND state = 0 AND time_ns < :until
  AND time_ns >= coalesce((SELECT min(time_ns) FROM bin
                           WHERE recording_id = :recording AND time_ns + span_ns > :since), :since)
