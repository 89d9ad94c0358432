package io.stripeline.hdfs;

import io.stripeline.wire.NameNodeQuery;
import io.stripeline.wire.NameNodeReport;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the coordinator's queries about the NameNode, one at a time, on a thread of its own. */
final class NameNodeService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NameNodeService.class);

  // With these, a report fits in one packet.
  private static final int MAX_NAME_CHARS = 255;
  private static final int RACKS_PER_REPORT = 64;
  private static final int MAX_FAILURE_CHARS = 1000;

  private final Configuration conf;
  private final ThreadPoolExecutor pool = Threads.boundedPool("namenode", 1, 1);
  // Made by the first query, which most DataNodes never get.
  private volatile NameNodeJmx namenode;

  NameNodeService(Configuration conf) {
    this.conf = conf;
  }

  /** Never waits. If too busy it does not answer, and the coordinator asks another DataNode. */
  void ask(NameNodeQuery query, Consumer<NameNodeReport> reports) {
    try {
      pool.execute(() -> answer(query, reports));
    } catch (RejectedExecutionException e) {
      LOG.debug("Too busy to ask the NameNode", e);
    }
  }

  private void answer(NameNodeQuery query, Consumer<NameNodeReport> reports) {
    NameNodeReport.Builder report = NameNodeReport.newBuilder();
    try {
      if (namenode == null) {
        namenode = new NameNodeJmx(conf);
      }
      if (query.getSubject() == NameNodeQuery.Subject.SUBJECT_RACKS) {
        sendRacks(namenode.racks(), reports);
      } else {
        report.setBacklog(namenode.backlog());
      }
    } catch (IOException | RuntimeException | LinkageError e) {
      LOG.debug("Cannot ask the NameNode", e);
      String failure = e instanceof IOException ? String.valueOf(e.getMessage()) : e.toString();
      report.setFailure(failure.substring(0, Math.min(failure.length(), MAX_FAILURE_CHARS)));
    }
    reports.accept(report.setAnswers(query.getId()).build());
  }

  private static void sendRacks(Map<String, String> racks, Consumer<NameNodeReport> reports) {
    NameNodeReport.Builder part = NameNodeReport.newBuilder();
    racks.forEach(
        (address, rack) -> {
          if (Math.max(address.length(), rack.length()) <= MAX_NAME_CHARS) {
            part.putRacks(address, rack);
          }
          if (part.getRacksCount() == RACKS_PER_REPORT) {
            reports.accept(part.build());
            part.clear();
          }
        });
    reports.accept(part.build());
  }

  @Override
  public void close() {
    pool.shutdownNow();
    if (namenode != null) {
      namenode.close();
    }
  }
}
