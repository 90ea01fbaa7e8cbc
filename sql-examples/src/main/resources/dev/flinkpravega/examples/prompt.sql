CREATE CATALOG pravega WITH ('type' = 'pravega', 'default-database' = 'plant');
USE CATALOG pravega;
