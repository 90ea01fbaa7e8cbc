<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.flinkpravega</groupId>
    <artifactId>flink-pravega-parent</artifactId>
    <version>0.4.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>local-pravega-server</artifactId>
  <description>The process that local-pravega starts. It is a module so as to have a class path of its own.</description>

  <!-- The server runs on the libraries that it was released with. -->
  <properties>
    <grpc.version>1.47.0</grpc.version>
    <netty.version>4.1.86.Final</netty.version>
    <guava.version>30.1-jre</guava.version>
    <protobuf.version>3.21.7</protobuf.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.pravega</groupId>
      <artifactId>pravega-standalone</artifactId>
      <version>${pravega.version}</version>
      <exclusions>
        <exclusion>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>io.pravega</groupId>
          <artifactId>pravega-bindings</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- For storage in files, without the cloud clients. Last, so that no search gets to those. -->
    <dependency>
      <groupId>io.pravega</groupId>
      <artifactId>pravega-bindings</artifactId>
      <version>${pravega.version}</version>
      <scope>runtime</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-resources</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.outputDirectory}/dev/flinkpravega/local/server/classpath.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
