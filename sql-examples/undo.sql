-- A DELETE removes too much. The table is read as it was, and restored, while a job keeps reading it.

CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'bank');
USE CATALOG pravega;

CREATE TABLE accounts (id INT PRIMARY KEY NOT ENFORCED, owner STRING, cents INT);
CREATE TABLE mirror (id INT PRIMARY KEY NOT ENFORCED, owner STRING, cents INT);

-- This job goes on running.
INSERT INTO mirror SELECT * FROM accounts;

SET 'execution.runtime-mode' = 'batch';
SET 'table.dml-sync' = 'true';
INSERT INTO accounts VALUES (1, 'Ada', 500), (2, 'Grace', 0), (3, 'Edsger', 700);

-- It was meant to say "cents = 0".
DELETE FROM accounts WHERE cents >= 0;

-- The DELETE is snapshot 2, so snapshot 1 has the rows.
SELECT snapshot_id, operation, rows_written FROM `accounts$snapshots`;
SELECT COUNT(*) AS had FROM accounts /*+ OPTIONS('scan.snapshot-id' = '1') */;

CALL sys.restore_table('bank.accounts', 1);

-- The job has passed on three rows, three deletions, and the three rows again.
SET 'execution.runtime-mode' = 'streaming';
SELECT row_kind, owner FROM `mirror$changes` LIMIT 9;

SET 'execution.runtime-mode' = 'batch';
SELECT * FROM mirror ORDER BY id;
