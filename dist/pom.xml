<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.flinkpravega</groupId>
    <artifactId>flink-pravega-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>flink-sql-connector-pravega</artifactId>
  <description>The one jar for Flink's lib/ directory, and the tests that use only that jar.</description>

  <properties>
    <!-- Directories of Flink distributions, separated by commas, on which the tests also run. -->
    <flink.homes/>
    <sources>${project.build.directory}/sources</sources>
    <companion>${project.build.directory}/${project.artifactId}</companion>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.apache.commons</groupId>
        <artifactId>commons-lang3</artifactId>
        <version>3.20.0</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <!-- Optional, because it is inside the jar: a program that depends on the jar gets nothing else. -->
    <dependency>
      <groupId>dev.flinkpravega</groupId>
      <artifactId>connector-sql</artifactId>
      <version>${project.version}</version>
      <optional>true</optional>
    </dependency>

    <dependency>
      <groupId>dev.flinkpravega</groupId>
      <artifactId>local-flink</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-api-java-bridge</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-connector-base</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>${maven.multiModuleProjectDirectory}</directory>
        <includes>
          <include>LICENSE</include>
        </includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Or a second build would shade the shaded jar, and keep its stale classes. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <!-- What the client loads. Its other dependencies serve Pravega's server. -->
              <artifactSet>
                <includes>
                  <include>dev.flinkpravega:connector-*</include>
                  <include>io.pravega:pravega-*</include>
                  <include>com.fasterxml.jackson.core:*</include>
                  <include>com.google.auth:google-auth-library-credentials</include>
                  <include>com.google.guava:failureaccess</include>
                  <include>com.google.guava:guava</include>
                  <include>com.google.protobuf:protobuf-java</include>
                  <include>io.grpc:grpc-api</include>
                  <include>io.grpc:grpc-auth</include>
                  <include>io.grpc:grpc-core</include>
                  <include>io.grpc:grpc-netty-shaded</include>
                  <include>io.grpc:grpc-protobuf</include>
                  <include>io.grpc:grpc-protobuf-lite</include>
                  <include>io.grpc:grpc-stub</include>
                  <include>io.grpc:grpc-util</include>
                  <include>io.netty:netty-buffer</include>
                  <include>io.netty:netty-codec-base</include>
                  <include>io.netty:netty-common</include>
                  <include>io.netty:netty-transport</include>
                  <include>io.perfmark:perfmark-api</include>
                  <include>org.apache.avro:avro</include>
                  <include>org.apache.commons:commons-lang3</include>
                </includes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/*.txt</exclude>
                    <exclude>META-INF/*.properties</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/license/**</exclude>
                    <exclude>META-INF/maven/**</exclude>
                    <exclude>META-INF/native-image/**</exclude>
                    <exclude>META-INF/proguard/**</exclude>
                    <exclude>META-INF/versions/**</exclude>
                    <exclude>META-INF/services/reactor.*</exclude>
                    <exclude>**/*.proto</exclude>
                    <exclude>module-info.class</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>com.*:*</artifact>
                  <excludes>
                    <exclude>META-INF/LICENSE</exclude>
                    <exclude>META-INF/NOTICE</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>io.*:*</artifact>
                  <excludes>
                    <exclude>META-INF/LICENSE</exclude>
                    <exclude>META-INF/NOTICE</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>org.apache.avro:avro</artifact>
                  <excludes>
                    <exclude>META-INF/DEPENDENCIES</exclude>
                    <exclude>META-INF/LICENSE</exclude>
                    <exclude>META-INF/NOTICE</exclude>
                    <exclude>**/*.avsc</exclude>
                  </excludes>
                </filter>
                <filter>
                  <!-- Native libraries cannot be relocated; gRPC uses the JDK's sockets and TLS instead. -->
                  <artifact>io.grpc:grpc-netty-shaded</artifact>
                  <excludes>
                    <exclude>META-INF/native/**</exclude>
                    <exclude>**/channel/epoll/**</exclude>
                    <exclude>**/internal/tcnative/**</exclude>
                    <!-- Protocols that a gRPC client does not speak. -->
                    <exclude>**/handler/codec/compression/**</exclude>
                    <exclude>**/handler/codec/http/multipart/**</exclude>
                    <exclude>**/handler/codec/http/websocketx/**</exclude>
                    <exclude>**/handler/codec/marshalling/**</exclude>
                    <exclude>**/handler/codec/protobuf/**</exclude>
                    <exclude>**/handler/codec/rtsp/**</exclude>
                    <exclude>**/handler/codec/serialization/**</exclude>
                    <exclude>**/handler/codec/socks/**</exclude>
                    <exclude>**/handler/codec/socksx/**</exclude>
                    <exclude>**/handler/codec/spdy/**</exclude>
                    <exclude>META-INF/services/io.grpc.NameResolverProvider</exclude>
                    <exclude>META-INF/services/io.grpc.ServerProvider</exclude>
                  </excludes>
                </filter>
              </filters>
              <!-- Not io.pravega: that would rename the controller's gRPC service and break Credentials plugins. -->
              <relocations>
                <relocation>
                  <pattern>com.fasterxml.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.com.fasterxml.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.com.google.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>io.grpc.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.io.grpc.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>io.netty.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.io.netty.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>io.perfmark.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.io.perfmark.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.apache.avro.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.org.apache.avro.</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.apache.commons.</pattern>
                  <shadedPattern>dev.flinkpravega.shaded.org.apache.commons.</shadedPattern>
                </relocation>
              </relocations>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <manifestEntries>
                    <Implementation-Title>${project.artifactId}</Implementation-Title>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- Only "mvn install" makes the jars of sources and Javadoc, just before it installs. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <phase>install</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <copy todir="${sources}">
                  <fileset dir="../connector-runtime/src/main/java"/>
                  <fileset dir="../connector-sql/src/main/java"/>
                </copy>
                <jar destfile="${companion}-sources.jar" basedir="${sources}"/>
                <javadoc destdir="${project.build.directory}/javadoc" encoding="UTF-8" access="public"
                         classpathref="maven.compile.classpath" failonerror="true"
                         additionalparam="-quiet -Xdoclint:none">
                  <fileset dir="${sources}">
                    <contains text="@PublicEvolving"/>
                  </fileset>
                </javadoc>
                <jar destfile="${companion}-javadoc.jar" basedir="${project.build.directory}/javadoc"/>
                <attachartifact file="${companion}-sources.jar" classifier="sources"/>
                <attachartifact file="${companion}-javadoc.jar" classifier="javadoc"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <!-- After the jar is built. -->
            <id>default-test</id>
            <phase>integration-test</phase>
            <configuration>
              <systemPropertyVariables>
                <connector.jar>${project.build.directory}/${project.build.finalName}.jar</connector.jar>
                <flink.homes>${flink.homes}</flink.homes>
                <junit.jupiter.execution.timeout.default>6 m</junit.jupiter.execution.timeout.default>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Downloads that only the tests need, which the demo's build thus spares its user. -->
    <profile>
      <id>test-downloads</id>
      <activation>
        <property>
          <name>!skipTests</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>dev.flinkpravega</groupId>
          <artifactId>local-pravega-registry</artifactId>
          <version>${project.version}</version>
          <scope>test</scope>
          <exclusions>
            <exclusion>
              <groupId>*</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>dev.flinkpravega</groupId>
          <artifactId>local-flink-1.20</artifactId>
          <version>${project.version}</version>
          <scope>test</scope>
          <exclusions>
            <exclusion>
              <groupId>*</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>dev.flinkpravega</groupId>
          <artifactId>local-flink-2.3</artifactId>
          <version>${project.version}</version>
          <scope>test</scope>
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
                <phase>pre-integration-test</phase>
                <goals>
                  <goal>copy</goal>
                </goals>
                <configuration>
                  <artifact>org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2</artifact>
                  <stripVersion>true</stripVersion>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
