SELECT location, function, file, line, own
FROM frame WHERE recording_id = :recording ORDER BY location, depth
