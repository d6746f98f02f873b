-- Work for sqlite3 to be profiled on: inserts, an index, a join and a sort.
CREATE TABLE words(id INTEGER PRIMARY KEY, word TEXT, weight INTEGER);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 400000)
INSERT INTO words SELECT n, printf('%x', n * 7919 % 100003), n * 31 % 1000 FROM numbers;
CREATE INDEX by_word ON words(word);
SELECT count(*), sum(b.weight) FROM words a JOIN words b ON a.word = b.word AND a.id < b.id;
SELECT weight, count(*) FROM words WHERE word LIKE '%a%' GROUP BY weight ORDER BY 2 DESC LIMIT 3;
