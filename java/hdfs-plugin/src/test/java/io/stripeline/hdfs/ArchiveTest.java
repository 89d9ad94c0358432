package io.stripeline.hdfs;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Archival on real helpers, judged by Hadoop's own writer and reader. All share one cluster. */
@Tag("thorough")
class ArchiveTest {
  @BeforeAll
  static void startCluster() throws Exception {
    ArchiveFixture.cluster = new ReadCluster();
    ArchiveFixture.fs = ArchiveFixture.cluster.stock;
  }

  @AfterAll
  static void stopCluster() throws Exception {
    ArchiveFixture.cluster.close();
  }

  @Nested
  class Copies extends ArchiveCopies {}

  @Nested
  class Races extends ArchiveRaces {}

  @Nested
  class Choices extends ArchiveChoices {}

  @Nested
  class Readers extends ArchiveReaders {}
}
