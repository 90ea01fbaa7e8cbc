<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.flinkpravega</groupId>
    <artifactId>local-flink-versions</artifactId>
    <version>0.4.0</version>
  </parent>

  <artifactId>local-flink-2.3</artifactId>
  <description>The class path of Flink 2.3.</description>

  <properties>
    <flink.version>2.3.0</flink.version>
  </properties>
</project>
