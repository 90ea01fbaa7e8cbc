package dev.flinkpravega.sink.writeahead.ledger;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.Versioned;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;

/** The record of which logs have been committed. It changes only by compare-and-set. */
@Internal
public interface Ledger {
  Versioned<LedgerEntry> read(StreamName stream, String ledgerKey);

  /**
   * Changes an entry, and creates it if it is missing. The change may be applied more than once.
   */
  default LedgerEntry update(
      StreamName stream, String ledgerKey, UnaryOperator<LedgerEntry> change) {
    return decide(
            stream,
            ledgerKey,
            entry ->
                ConditionalUpdate.set(
                    change.apply(entry.orElseGet(() -> LedgerEntry.create(stream, ledgerKey)))))
        .orElseThrow();
  }

  /** As {@link #update}, for a change that may turn out not to be needed. */
  default Optional<LedgerEntry> decide(
      StreamName stream,
      String ledgerKey,
      Function<Optional<LedgerEntry>, ConditionalUpdate<LedgerEntry>> decide) {
    return ConditionalUpdate.run(
            () -> read(stream, ledgerKey),
            decide,
            () ->
                new PravegaException(
                    "The commit ledger's entry "
                        + ledgerKey
                        + " keeps changing, so it could not be updated."))
        .value();
  }
}
