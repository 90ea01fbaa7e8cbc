-- Two running jobs fill one table, each with its own columns. A query looks it up by e-mail address.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'support');
USE CATALOG pravega;

CREATE TABLE sign_ups (id INT, name STRING, email STRING);
CREATE TABLE payments (id INT, cents INT);
CREATE TABLE tickets (email STRING, subject STRING, seen AS PROCTIME());

-- The columns without a function keep their last value that is not NULL.
CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, name STRING, email STRING, spent INT)
WITH ('merge-engine' = 'aggregation', 'fields.spent.aggregate-function' = 'sum');

-- These jobs go on running. A sum is written exactly once, which takes checkpoints.
SET 'execution.checkpointing.interval' = '1 s';
INSERT INTO customers (id, name, email) SELECT id, name, email FROM sign_ups;
INSERT INTO customers (id, spent) SELECT id, cents FROM payments;

SET 'table.dml-sync' = 'true';
EXECUTE STATEMENT SET BEGIN
  INSERT INTO sign_ups VALUES (1, 'Ada', 'ada@example.com'), (2, 'Grace', 'grace@example.com');
  INSERT INTO payments VALUES (1, 500), (2, 300), (1, 250);
  INSERT INTO tickets VALUES ('ada@example.com', 'Refund'), ('grace@example.com', 'Invoice');
END;

-- The stream has a part for each of those rows. This waits for all five.
SELECT id, name, spent FROM `customers$changes` LIMIT 5;

SET 'execution.runtime-mode' = 'batch';
SELECT t.subject, c.name, c.spent
FROM tickets AS t
JOIN customers FOR SYSTEM_TIME AS OF t.seen AS c ON t.email = c.email
ORDER BY c.name;
