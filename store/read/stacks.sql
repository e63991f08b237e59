SELECT take(key, callers, location) FROM stack WHERE key > :first_key AND key <= :last_key
