CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'plant');
USE CATALOG pravega;

CREATE TABLE readings (
  sensor STRING, celsius DOUBLE, ts TIMESTAMP_LTZ(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('stream.segments' = '2', 'sink.routing-key.field.name' = 'sensor');

CREATE TABLE alerts (sensor STRING, celsius DOUBLE, ts TIMESTAMP_LTZ(3))
WITH ('sink.routing-key.field.name' = 'sensor');

CREATE TEMPORARY TABLE sensors (id INT, tenths INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '2',
  'fields.id.min' = '1', 'fields.id.max' = '4',
  'fields.tenths.min' = '150', 'fields.tenths.max' = '999'
);

-- Runs for as long as the demo does.
INSERT INTO readings
SELECT 'sensor-' || CAST(id AS STRING), tenths / 10.0, CURRENT_TIMESTAMP FROM sensors;
