package io.stripeline.hdfs.doctor;

import io.stripeline.hdfs.LaterHadoop;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;

/** Checks that the Hadoop on the class path has all that our jar uses. It starts nothing. */
public final class JarCheck {
  private static final String OURS = "io/stripeline/hdfs/";
  private static final String DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode";
  private static final int MAX_NAMED = 10;

  private JarCheck() {}

  public static void main(String[] arguments) throws IOException, URISyntaxException {
    Report report = new Report(/* mustCheckAll= */ false);
    try {
      Class.forName(DATANODE, false, JarCheck.class.getClassLoader());
      checkReferences(report);
      checkFields(report);
    } catch (ClassNotFoundException | LinkageError e) {
      report.problem(
          "hadoop",
          "",
          "the class path has no DataNode that this Java can load: " + e,
          "Give all that `hadoop classpath` prints, and set JAVA_HOME to the DataNodes' Java.");
    }
    report.print();
  }

  private static void checkReferences(Report report) throws IOException, URISyntaxException {
    Set<String> forPlugin = new TreeSet<>();
    Set<String> forClients = new TreeSet<>();
    File ours =
        new File(JarCheck.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (JarFile jar = new JarFile(ours)) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        String name = entry.getName();
        if (name.startsWith(OURS) && name.endsWith(".class")) {
          try (InputStream classFile = jar.getInputStream(entry)) {
            (name.indexOf('/', OURS.length()) < 0 ? forPlugin : forClients)
                .addAll(ClassReferences.missingFor(classFile));
          }
        }
      }
    }
    if (!forPlugin.isEmpty()) {
      report.problem(
          "plugin",
          "",
          "this Hadoop lacks what the plugin uses: " + someOf(forPlugin),
          "Do not add the plugin to its DataNodes. See first that the class path is whole.");
    }
    if (!forClients.isEmpty()) {
      report.note(
          "client",
          "",
          "this Hadoop lacks what our client and commands use: " + someOf(forClients),
          "Do not set fs.hdfs.impl with these jars, and run the commands on those of Hadoop 3.3.6 or later.");
    }
  }

  private static void checkFields(Report report) {
    try {
      for (String part : LaterHadoop.probe()) {
        report.note(
            "plugin",
            "",
            "this Hadoop lacks " + part,
            "The plugin does without it, as stock does.");
      }
    } catch (ReflectiveOperationException e) {
      report.problem(
          "plugin",
          "",
          "the plugin cannot read this Hadoop's tasks: " + e.getMessage(),
          "It would leave every repair to stock. Use a Hadoop that the README lists.");
    }
  }

  private static String someOf(Set<String> names) {
    return names.stream().limit(MAX_NAMED).collect(Collectors.joining(", "))
        + (names.size() > MAX_NAMED ? ", and " + (names.size() - MAX_NAMED) + " more" : "");
  }
}
