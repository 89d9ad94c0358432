package io.stripeline.hdfs.archive;

import io.stripeline.hdfs.tools.Terminal;
import java.io.IOException;

/** The operator's say before files change. */
final class Consent {
  private final Settings settings;
  private final Terminal terminal;
  private final Totals planned;

  Consent(Settings settings, Terminal terminal, Totals planned) {
    this.settings = settings;
    this.terminal = terminal;
    this.planned = planned;
  }

  /** Throws unless the operator agrees, or has done so beforehand. */
  void ask(String hazard, String question) throws IOException {
    if (settings.to != null || settings.yes) {
      return;
    }
    terminal.err.println(
        "About to " + settings.direction.verb + " " + planned.describe() + "\n" + hazard);
    if (!terminal.agreesTo(question)) {
      throw new IOException("nothing was changed; answer yes, or give --yes");
    }
  }

  /** The same for a hazard that outlasts the job, and so is told even with --yes. */
  void askOrTell(String hazard, String question) throws IOException {
    if (settings.yes && !settings.quiet) {
      terminal.err.println(hazard);
    }
    ask(hazard, question);
  }
}
