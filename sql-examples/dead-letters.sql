-- An event that cannot be decoded goes to another stream, and is replayed once the table is fixed.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'bank');
USE CATALOG pravega;
SET 'table.dml-sync' = 'true';

-- Stands in for a producer. One amount is too large for an INT.
CREATE TABLE incoming (event STRING) WITH ('format' = 'raw');
INSERT INTO incoming VALUES ('{"id":1,"cents":250}'), ('{"id":2,"cents":9900000000}'), ('{"id":3,"cents":400}');

-- A live job leaves out 'scan.bounded.mode'.
CREATE TABLE payments (id INT, cents INT) WITH (
  'scan.streams' = 'incoming', 'scan.bounded.mode' = 'latest',
  'scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects'
);
CREATE TABLE booked (id INT, cents BIGINT);
INSERT INTO booked SELECT * FROM payments;

ALTER TABLE payments MODIFY cents BIGINT;
INSERT INTO booked SELECT * FROM payments /*+ OPTIONS('scan.dead-letter.replay' = 'into-booked') */;

SET 'execution.runtime-mode' = 'batch';
SELECT `stream`, segment, `offset`, CHAR_LENGTH(DECODE(payload, 'UTF-8')) AS size FROM `payments$dead_letters`;
SELECT * FROM booked;
