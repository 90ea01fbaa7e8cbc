-- Finds one order, and one hour, in a history of half a million orders.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'archive');
USE CATALOG pravega;
SET 'execution.runtime-mode' = 'batch';
SET 'table.dml-sync' = 'true';
SET 'table.local-time-zone' = 'UTC';

-- The index has the watermark's column, and those that the option names.
CREATE TABLE orders (id STRING, cents INT, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts)
WITH ('scan.index.columns' = 'id');

-- An order every five minutes, from 2020 on.
CREATE TEMPORARY TABLE numbers (n INT) WITH (
  'connector' = 'datagen', 'number-of-rows' = '500000',
  'rows-per-second' = '10000000', 'scan.parallelism' = '1',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '499999'
);
INSERT INTO orders
SELECT MD5(CAST(n AS STRING)), n % 5000, TO_TIMESTAMP_LTZ(1577836800 + 300 * n, 0) FROM numbers;

CALL sys.index_table('archive.orders');

-- Each reads one block of 1 MiB, of more than 40.
SELECT cents, ts FROM orders WHERE id = 'e10adc3949ba59abbe56e057f20f883e';

SELECT COUNT(*) AS orders FROM orders
WHERE ts >= TIMESTAMP '2023-06-01 12:00:00' AND ts < TIMESTAMP '2023-06-01 13:00:00';

SELECT MAX(cents) AS newest, COUNT(*) AS orders FROM orders /*+ OPTIONS('scan.last' = '3') */;
