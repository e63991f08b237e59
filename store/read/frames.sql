SELECT location, function, file, line, own
FROM frame WHERE recording_id = :recording AND location BETWEEN :first AND :last
ORDER BY location, depth
