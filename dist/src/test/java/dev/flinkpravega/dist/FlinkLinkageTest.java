package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.AccessTarget;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URLClassLoader;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One jar serves several releases of Flink, and is compiled against one. So each member of Flink
 * that it uses is looked for in each release, as are the names that it finds by reflection or on
 * the call stack. The tests tagged "every-flink" show that they still mean the same.
 */
@Tag("extended")
class FlinkLinkageTest {
  private static final Map<String, List<String>> BY_NAME =
      Map.of(
          "streaming.api.operators.SourceOperator",
          List.of("watermarkStrategy", "operatingMode"),
          "streaming.api.operators.StreamingRuntimeContext",
          List.of("taskEnvironment"),
          "runtime.taskmanager.RuntimeEnvironment",
          List.of("containingTask"),
          "runtime.taskmanager.Task",
          List.of("invokable"),
          "streaming.runtime.tasks.StreamTask",
          List.of("mainOperator", "operatorChain", "inputProcessor"),
          "streaming.runtime.tasks.SourceOperatorStreamTask",
          List.of("externallyInducedSourceInput"),
          "table.api.internal.TableEnvironmentImpl",
          List.of("getModifyOperation", "compilePlan", "compilePlanSql"),
          "table.delegation.Planner",
          List.of("translatePlan"),
          "table.functions.FunctionContext",
          List.of("context"));

  @ParameterizedTest
  @ValueSource(strings = {"1.20", "2.2", "2.3"})
  void everyMemberThatTheJarUsesExists(String version) throws Exception {
    Set<String> missing = new TreeSet<>();
    try (URLClassLoader flink = Jars.loaderOfFlink(version)) {
      for (JavaClass user : ConnectorClasses.ALL) {
        if (version.equals("1.20") && user.getName().contains(".ShuffledSources")) {
          continue; // Only Flink 2 loads them.
        }
        for (JavaAccess<?> use : user.getAccessesFromSelf()) {
          AccessTarget target = use.getTarget();
          String owner = target.getOwner().getName();
          if (owner.startsWith("org.apache.flink.")
              && !members(flink, owner).contains(signature(target))) {
            missing.add(owner + "." + signature(target) + ", used by " + user.getSimpleName());
          }
        }
      }
      BY_NAME.forEach(
          (owner, names) -> {
            Set<String> members = members(flink, "org.apache.flink." + owner);
            names.stream()
                .filter(
                    name -> members.stream().noneMatch(member -> member.matches(name + "[ \\[].*")))
                .forEach(name -> missing.add(owner + "." + name + ", used by name"));
          });
    }
    assertThat(missing).as("what Flink %s lacks; see docs/development.md", version).isEmpty();
  }

  private static String signature(AccessTarget target) {
    if (target instanceof AccessTarget.FieldAccessTarget) {
      return target.getName()
          + " "
          + ((AccessTarget.FieldAccessTarget) target).getRawType().getName();
    }
    AccessTarget.CodeUnitAccessTarget code = (AccessTarget.CodeUnitAccessTarget) target;
    return target.getName()
        + code.getRawParameterTypes().stream().map(JavaClass::getName).collect(Collectors.toList())
        + code.getRawReturnType().getName();
  }

  /** With those that it inherits; none if there is no such class. */
  private static Set<String> members(ClassLoader flink, String name) {
    try {
      Set<String> members = new HashSet<>();
      Class<?> type = Class.forName(name, false, flink);
      for (Constructor<?> constructor : type.getDeclaredConstructors()) {
        members.add("<init>" + names(constructor.getParameterTypes()) + "void");
      }
      addMembers(type, members);
      addMembers(Object.class, members);
      return members;
    } catch (ClassNotFoundException e) {
      return Set.of();
    }
  }

  private static void addMembers(Class<?> type, Set<String> members) {
    for (Method method : type.getDeclaredMethods()) {
      members.add(
          method.getName() + names(method.getParameterTypes()) + method.getReturnType().getName());
    }
    for (Field field : type.getDeclaredFields()) {
      members.add(field.getName() + " " + field.getType().getName());
    }
    Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
        .forEach(parent -> addMembers(parent, members));
  }

  private static List<String> names(Class<?>[] types) {
    return Stream.of(types).map(Class::getName).collect(Collectors.toList());
  }
}
