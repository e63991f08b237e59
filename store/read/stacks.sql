SELECT take(key, callers, location) FROM stack
WHERE key BETWEEN :recording << 42 | :first AND :recording << 42 | :last
