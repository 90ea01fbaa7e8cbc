<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.flinkpravega</groupId>
    <artifactId>flink-pravega-parent</artifactId>
    <version>0.4.0</version>
  </parent>

  <artifactId>local-flink</artifactId>
  <description>Starts real Flink processes (cluster, SQL Gateway, SQL client) for tests, the demo and benchmarks.</description>

  <dependencies>
    <dependency>
      <groupId>dev.flinkpravega</groupId>
      <artifactId>local-pravega</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.20.1</version>
    </dependency>
    <!-- Brings the list of Flink's jars, but none of those jars. -->
    <dependency>
      <groupId>dev.flinkpravega</groupId>
      <artifactId>local-flink-2.2</artifactId>
      <version>${project.version}</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>${awaitility.version}</version>
      <scope>compile</scope>
    </dependency>
  </dependencies>
</project>
