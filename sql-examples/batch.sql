-- In batch mode a query reads what the stream holds when it starts, and ends.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'store');
USE CATALOG pravega;
SET 'execution.runtime-mode' = 'batch';
SET 'table.dml-sync' = 'true';

CREATE TABLE sales (region STRING, amount INT) WITH ('format' = 'csv', 'stream.segments' = '3');

CREATE TEMPORARY TABLE numbers (n INT) WITH (
  'connector' = 'datagen', 'number-of-rows' = '1000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000'
);
INSERT INTO sales SELECT IF(n % 4 = 0, 'north', 'south'), n FROM numbers;

SELECT region, COUNT(*) AS sales, SUM(amount) AS total FROM sales GROUP BY region ORDER BY region;
