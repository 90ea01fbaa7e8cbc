-- An exactly-once job from one Pravega stream to another.
-- 'controller-uri' is left out: it defaults to $PRAVEGA_CONTROLLER_URI, which the demo sets.

SET 'execution.checkpointing.interval' = '1 s';
SET 'parallelism.default' = '2';

CREATE TABLE readings (id INT, sensor STRING, celsius INT) WITH (
  'connector' = 'pravega', 'scope' = 'plant', 'stream' = 'readings', 'format' = 'json',
  'stream.auto-create' = 'true', 'stream.segments' = '4',
  'sink.routing-key.field.name' = 'sensor'
);

CREATE TABLE alerts (id INT, sensor STRING, celsius INT) WITH (
  'connector' = 'pravega', 'scope' = 'plant', 'stream' = 'alerts', 'format' = 'json',
  'stream.auto-create' = 'true',
  'sink.routing-key.field.name' = 'sensor'
);

-- The pipeline. It keeps running in the background.
INSERT INTO alerts SELECT * FROM readings WHERE celsius > 90;

-- 10,000 readings arrive, and every 2,000th is too hot.
CREATE TABLE numbers (n INT) WITH (
  'connector' = 'datagen',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '10000'
);
INSERT INTO readings
SELECT n, 'sensor-' || CAST(n % 7 AS STRING), IF(n % 2000 = 0, 95, 20 + n % 10) FROM numbers;

-- Waits for the five alerts.
SELECT * FROM alerts LIMIT 5;
