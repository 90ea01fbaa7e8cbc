-- Prices each order at the exchange rate that held when it was placed.
-- A table with a primary key is an upsert table, and with a watermark it keeps its versions apart.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'trade');
USE CATALOG pravega;
SET 'table.dml-sync' = 'true';

-- 'scan.bounded.mode' makes the query end; a live job leaves it out.
CREATE TABLE rates (
  currency STRING PRIMARY KEY NOT ENFORCED, euros DECIMAL(6, 2), since TIMESTAMP(3),
  WATERMARK FOR since AS since
) WITH ('scan.bounded.mode' = 'latest');

CREATE TABLE orders (
  id INT, currency STRING, amount INT, placed TIMESTAMP(3),
  WATERMARK FOR placed AS placed
) WITH ('scan.bounded.mode' = 'latest');

EXECUTE STATEMENT SET BEGIN
  INSERT INTO rates VALUES
    ('USD', 0.90, TIMESTAMP '2025-01-01 09:00:00'),
    ('GBP', 1.20, TIMESTAMP '2025-01-01 09:00:00'),
    ('USD', 0.95, TIMESTAMP '2025-01-01 12:00:00');
  INSERT INTO orders VALUES
    (1, 'USD', 100, TIMESTAMP '2025-01-01 10:00:00'),
    (2, 'GBP', 100, TIMESTAMP '2025-01-01 11:00:00'),
    (3, 'USD', 100, TIMESTAMP '2025-01-01 13:00:00');
END;

SELECT o.id, o.currency, o.amount * r.euros AS euros
FROM orders AS o
JOIN rates FOR SYSTEM_TIME AS OF o.placed AS r ON o.currency = r.currency;
