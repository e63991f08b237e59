SELECT thread.id, thread.tid, thread.comm, thread.process, process.pid, process.comm, process.argv,
       process.unit, process.run, process.end_ns
FROM thread
LEFT JOIN process ON process.recording_id = thread.recording_id AND process.id = thread.process
WHERE thread.recording_id = :recording AND thread.id BETWEEN :first AND :last ORDER BY thread.id
