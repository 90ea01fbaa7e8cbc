-- A batch job takes the history up to a bookmark, and a live job carries on from there.
-- Between them they see every row once.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'shop');
USE CATALOG pravega;
SET 'table.dml-sync' = 'true';

CREATE TABLE orders (id INT);
CREATE TABLE shipments (id INT, made_by STRING);

INSERT INTO orders VALUES (1), (2), (3);
CALL sys.create_bookmark('shop/orders', 'handover');
INSERT INTO orders VALUES (4), (5);

SET 'execution.runtime-mode' = 'batch';
INSERT INTO shipments SELECT id, 'backfill' FROM orders
/*+ OPTIONS('scan.bounded.mode' = 'bookmark', 'scan.bounded.bookmark' = 'handover') */;

-- The live job keeps running, and moves a bookmark of its own at each checkpoint.
SET 'execution.runtime-mode' = 'streaming';
SET 'execution.checkpointing.interval' = '1 s';
SET 'table.dml-sync' = 'false';
INSERT INTO shipments SELECT id, 'live' FROM orders
/*+ OPTIONS('scan.startup.mode' = 'bookmark', 'scan.startup.bookmark' = 'handover',
            'scan.commit.bookmark' = 'shipping') */;

SELECT * FROM shipments LIMIT 5;
CALL sys.bookmarks('shop/orders');
