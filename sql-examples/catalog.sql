-- Runs Pravega from SQL alone. A database is a scope, and definitions are kept in Pravega itself.

CREATE CATALOG pravega WITH ('type' = 'pravega');
USE CATALOG pravega;
SET 'execution.runtime-mode' = 'batch';
SET 'table.dml-sync' = 'true';

CREATE DATABASE fleet;
USE fleet;

-- Makes the stream too.
CREATE TABLE trips (van STRING, km INT) WITH ('sink.routing-key.field.name' = 'van');
CREATE VIEW long_trips AS SELECT * FROM trips WHERE km > 100;
INSERT INTO trips VALUES ('red', 12), ('blue', 240), ('red', 130);

-- A stream without a definition shows as a table of bytes.
CALL sys.create_stream('fleet/telemetry', 2);
DESCRIBE telemetry;

CALL sys.scale_stream('fleet/trips', 3);
CALL sys.describe_stream('fleet/trips');

-- Any other session finds it all again.
CREATE CATALOG again WITH ('type' = 'pravega', 'default-database' = 'fleet');
USE CATALOG again;
SHOW TABLES;
SELECT * FROM long_trips ORDER BY km;
