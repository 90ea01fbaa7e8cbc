-- Turns a database's change events into an upsert table, then asks for its present rows.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'crm');
USE CATALOG pravega;
SET 'table.dml-sync' = 'true';

-- Stands in for Debezium, which would write these events.
CREATE TABLE debezium (event STRING) WITH ('format' = 'raw');
INSERT INTO debezium VALUES
  ('{"op":"c","after":{"id":1,"name":"Ada","city":"London"}}'),
  ('{"op":"c","after":{"id":2,"name":"Grace","city":"New York"}}'),
  ('{"op":"c","after":{"id":3,"name":"Edsger","city":"Eindhoven"}}'),
  ('{"op":"u","before":{"id":3,"name":"Edsger","city":"Eindhoven"},"after":{"id":3,"name":"Edsger","city":"Austin"}}'),
  ('{"op":"d","before":{"id":2,"name":"Grace","city":"New York"}}');

-- The same stream, read as changes. A live job leaves out 'scan.bounded.mode'.
CREATE TEMPORARY TABLE changes (id INT PRIMARY KEY NOT ENFORCED, name STRING, city STRING) WITH (
  'connector' = 'pravega', 'scope' = 'crm', 'stream' = 'debezium',
  'format' = 'debezium-json', 'scan.bounded.mode' = 'latest'
);

CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, name STRING, city STRING)
WITH ('stream.segments' = '2');

INSERT INTO customers SELECT * FROM changes;

SET 'execution.runtime-mode' = 'batch';
SELECT * FROM customers ORDER BY id;
