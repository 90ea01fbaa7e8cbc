-- The tables that the manual's examples take for granted; see SnippetsTest.
CREATE TABLE readings (sensor STRING, celsius DOUBLE);
CREATE TABLE archive (sensor STRING, celsius DOUBLE);
CREATE TABLE alerts (sensor STRING, celsius DOUBLE);
CREATE TABLE sensors (id STRING PRIMARY KEY NOT ENFORCED, room STRING);
CREATE TABLE totals (sensor STRING PRIMARY KEY NOT ENFORCED, total BIGINT);
CREATE TABLE sales (country STRING NOT NULL, cents INT);
CREATE TABLE products (id INT PRIMARY KEY NOT ENFORCED, name STRING, cents INT);
CREATE TABLE orders (id INT, product INT, quantity INT, cents INT, country STRING, arrival AS PROCTIME());
CREATE TABLE payments (id INT, cents INT)
WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'payments-dead');
CREATE TABLE booked (id INT, cents INT);
