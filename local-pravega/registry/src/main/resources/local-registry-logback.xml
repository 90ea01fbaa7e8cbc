<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level %logger{0} - %msg%n%ex{8}</pattern>
    </encoder>
  </appender>
  <root level="${log.level:-WARN}">
    <appender-ref ref="console"/>
  </root>
</configuration>
