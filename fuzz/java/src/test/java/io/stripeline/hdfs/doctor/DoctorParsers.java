package io.stripeline.hdfs.doctor;

import io.stripeline.fuzz.Parser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The class files of our jar, as the doctor reads them. */
public final class DoctorParsers {
  private DoctorParsers() {}

  public static List<Parser> all() {
    try (InputStream ownClass = DoctorParsers.class.getResourceAsStream("DoctorParsers.class")) {
      return List.of(
          new Parser(
              'c',
              "class-file",
              IOException.class,
              body -> ClassReferences.missingFor(new ByteArrayInputStream(body)).isEmpty(),
              List.of(ownClass.readAllBytes())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
