package dev.flinkpravega.dist;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The examples of docs/other-tools.md. */
final class OtherTools {
  private OtherTools() {}

  /** The first block in that language after the heading. */
  static String block(String heading, String language) throws IOException {
    Matcher block =
        Pattern.compile("(?s)\n## " + heading + "\n.*?```" + language + "\n(.*?)```")
            .matcher(Files.readString(Path.of("../docs/other-tools.md")));
    if (!block.find()) {
      throw new IllegalStateException("The page has no " + language + " under " + heading);
    }
    return block.group(1);
  }
}
