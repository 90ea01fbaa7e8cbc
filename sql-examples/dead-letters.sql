-- An event that cannot be decoded goes to another stream, and the query carries on.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'bank');
USE CATALOG pravega;
SET 'execution.runtime-mode' = 'batch';
SET 'table.dml-sync' = 'true';

-- Stands in for a producer with a bug.
CREATE TABLE incoming (event STRING) WITH ('format' = 'raw');
INSERT INTO incoming VALUES ('{"id":1,"cents":250}'), ('id=2;cents=99'), ('{"id":3,"cents":400}');

CREATE TABLE rejects (`stream` STRING, segment BIGINT, `offset` BIGINT, error STRING, payload BYTES);

CREATE TEMPORARY TABLE payments (id INT, cents INT) WITH (
  'connector' = 'pravega', 'scope' = 'bank', 'stream' = 'incoming', 'format' = 'json',
  'scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects'
);

SELECT * FROM payments;

SELECT `stream`, segment, `offset`, DECODE(payload, 'UTF-8') AS event FROM rejects;
