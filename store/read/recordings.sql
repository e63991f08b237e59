SELECT id, uuid, name, kind, host, command, event, owner_uid, start_ns, end_ns, finished, frequency,
       period_ns, samples, lost, truncated, kernel_only, cpu_ns, kernel_cpu_ns, runs, partial_run,
       off_cpu, blocked_ns, runnable_ns, lost_wait_ns
FROM recording ORDER BY id
