-- Event-time windows over a backlog in four segments.
-- Each segment has its own watermark, so no row is late for having been read after another segment.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'web');
USE CATALOG pravega;
SET 'table.dml-sync' = 'true';

-- Without 'scan.bounded.mode' the query would wait for more clicks, and the last window with it.
CREATE TABLE clicks (
  page STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'stream.segments' = '4', 'sink.routing-key.field.name' = 'page', 'scan.bounded.mode' = 'latest'
);

-- One click a second for half an hour.
CREATE TEMPORARY TABLE numbers (n INT) WITH (
  'connector' = 'datagen',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '1799'
);
INSERT INTO clicks
SELECT 'page-' || CAST(n % 16 AS STRING), TIMESTAMPADD(SECOND, n, TIMESTAMP '2025-01-01 09:00:00')
FROM numbers;

SELECT window_start, COUNT(*) AS clicks
FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' MINUTE))
GROUP BY window_start, window_end;
