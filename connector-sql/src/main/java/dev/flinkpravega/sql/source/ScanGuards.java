package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.OptionHints;
import dev.flinkpravega.sql.options.HintGuard;
import dev.flinkpravega.sql.options.TokenGuard;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.factories.DynamicTableFactory;

/** The checks of a scan's options that must wait until Flink plans or translates the scan. */
@Internal
public final class ScanGuards {
  private final HintGuard hints;
  private final TokenGuard token;
  private final Function<DynamicTableFactory.Context, PravegaTableSource> factory;

  public ScanGuards(
      HintGuard hints,
      TokenGuard token,
      Function<DynamicTableFactory.Context, PravegaTableSource> factory) {
    this.hints = hints;
    this.token = token;
    this.factory = factory;
  }

  /**
   * Checks the token again. Sources are created during parsing, before it is known whether the
   * statement's plan will be compiled.
   */
  void checkScan() {
    token.check();
  }

  void checkLookup() {
    token.check();
    hints.checkCompilingLookup();
  }

  /** Recreates the source with all its hint's options, if Flink created it without some of them. */
  Optional<PravegaTableSource> withLostHints(ProviderContext context) {
    OptionHints hinted = new OptionHints(context);
    TokenGuard.check(hinted);
    return hints.restored(hinted).map(factory);
  }
}
