-- A shop on Pravega alone: orders get their prices from a table that change capture feeds, go to a
-- stream for each country, and add up in a materialized table.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'webshop');
USE CATALOG pravega;
SET 'table.dml-sync' = 'true';

-- Stands in for Debezium, which would write these events.
CREATE TABLE debezium (event STRING) WITH ('format' = 'raw');
INSERT INTO debezium VALUES
  ('{"op":"c","after":{"id":1,"name":"pen","cents":100}}'),
  ('{"op":"c","after":{"id":2,"name":"ink","cents":700}}'),
  ('{"op":"u","after":{"id":1,"name":"pen","cents":150}}');

-- That stream is Debezium's, so the maintenance job below leaves it alone.
CREATE TABLE products (id INT PRIMARY KEY NOT ENFORCED, name STRING, cents INT)
WITH ('scan.streams' = 'debezium', 'format' = 'debezium-json', 'maintenance.enabled' = 'false');

CREATE TABLE orders (id INT, product INT, quantity INT, country STRING NOT NULL, arrival AS PROCTIME());
INSERT INTO orders VALUES (1, 1, 2, 'de'), (2, 2, 1, 'fr'), (3, 2, 3, 'de'), (4, 1, 1, 'jp'), (5, 1, 4, 'fr');

-- Each row names its stream. A query reads them all.
CREATE TABLE sales (id INT, product STRING, country STRING NOT NULL, cents INT, `stream` STRING METADATA)
WITH ('sink.stream-pattern' = 'sales-[a-z]{2}', 'stream.auto-create' = 'true', 'scan.discovery.interval' = '1 s');

-- These two jobs go on running.
SET 'table.dml-sync' = 'false';

INSERT INTO sales
SELECT o.id, p.name, o.country, o.quantity * p.cents, 'sales-' || o.country
FROM orders AS o JOIN products FOR SYSTEM_TIME AS OF o.arrival AS p ON o.product = p.id;

CREATE MATERIALIZED TABLE revenue (PRIMARY KEY (country) NOT ENFORCED)
FRESHNESS = INTERVAL '1' SECOND
AS SELECT country, SUM(cents) AS cents FROM sales GROUP BY country;

-- Every change of the revenue, as a row. The query ends when each order has made one.
CREATE TEMPORARY TABLE audit (country STRING, cents INT, row_kind STRING NOT NULL METADATA VIRTUAL)
WITH ('connector' = 'pravega', 'stream' = 'webshop/revenue', 'format' = 'json', 'scan.changelog-as-rows' = 'true');
SELECT * FROM audit LIMIT 5;

-- From here on, one more job compacts, indexes and expires the tables as they need it.
CALL sys.maintain('webshop');

SET 'execution.runtime-mode' = 'batch';
SELECT table_name, segments, size_bytes, maintenance_error
FROM sys.`tables` WHERE database_name = 'webshop' ORDER BY table_name;
SELECT `stream`, COUNT(*) AS sales FROM sales GROUP BY `stream` ORDER BY `stream`;
SELECT * FROM revenue ORDER BY country;
