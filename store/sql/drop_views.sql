-- A script that drops profd's own views. Any that a user has added stay.
SELECT group_concat('DROP VIEW ' || name, ';')
FROM sqlite_schema
WHERE type = 'view'
  AND (name GLOB 'private_*' OR name IN ('recordings', 'processes', 'modules', 'samples',
                                         'stack_frames', 'function_profile', 'line_profile',
                                         'probes', 'calls', 'events', 'spans'))
