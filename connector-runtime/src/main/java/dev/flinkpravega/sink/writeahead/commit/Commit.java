package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.sink.writeahead.log.PendingLog;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer.CommitRequest;

/** How a job's logs get into their streams. The sink's plan chooses one for its committer. */
@Internal
public interface Commit {

  /** Commits one or more logs. When this returns, Pravega has durably accepted their rows. */
  void run(CommitSession session, List<CommitRequest<PendingLog>> requests)
      throws IOException, InterruptedException;
}
