package dev.flinkpravega.localflink;

import java.util.List;

/** Flink's programs, with the script and the main class that start each. */
enum Program {
  JOB_MANAGER("runtime.entrypoint.StandaloneSessionClusterEntrypoint", "jobmanager.sh"),
  TASK_MANAGER("runtime.taskexecutor.TaskManagerRunner", "taskmanager.sh"),
  SQL_GATEWAY("table.gateway.SqlGateway", "sql-gateway.sh"),
  SQL_CLIENT("table.client.SqlClient", "sql-client.sh"),
  COMMAND_LINE("client.cli.CliFrontend", "flink");

  private final String mainClass;
  private final String script;

  Program(String mainClass, String script) {
    this.mainClass = "org.apache.flink." + mainClass;
    this.script = script;
  }

  String mainClass() {
    return mainClass;
  }

  String script() {
    return script;
  }

  List<String> scriptArguments() {
    return this == SQL_CLIENT || this == COMMAND_LINE ? List.of() : List.of("start-foreground");
  }
}
