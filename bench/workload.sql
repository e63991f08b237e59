-- A few seconds of ordinary work for the sqlite3 shell: inserts, an index, a join and a sort.
CREATE TABLE item (id INTEGER PRIMARY KEY, shelf INTEGER, label TEXT);
WITH RECURSIVE counter(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM counter WHERE i < 1500000)
INSERT INTO item SELECT i, i * 7919 % 5003, printf('%08x', i * 2654435761 % 4294967296) FROM counter;
CREATE INDEX item_by_label ON item (label);
SELECT count(*) FROM item AS a JOIN item AS b ON b.label = a.label WHERE a.shelf % 2 = 0;
SELECT shelf, count(*) FROM item GROUP BY shelf ORDER BY max(label) LIMIT 1;
