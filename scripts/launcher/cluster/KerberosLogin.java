import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Paths;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.ShellBasedUnixGroupsMapping;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.log4j.varia.NullAppender;

/**
 * Logs a client of a local secure cluster in, given nothing but its class path. Hadoop has no
 * setting for a realm or a client's keytab, so the client's configuration names these classes where
 * they are loaded in time.
 */
@SuppressWarnings("DefaultPackage")
public final class KerberosLogin {
  private KerberosLogin() {}

  /** An appender, since logging starts before Hadoop first asks Java for the realm. */
  public static final class Realm extends NullAppender {
    public Realm() throws URISyntaxException {
      String file = Paths.get(Realm.class.getResource("/krb5.conf").toURI()).toString();
      System.getProperties().putIfAbsent("java.security.krb5.conf", file);
    }
  }

  /** A group mapping, since Hadoop makes that just before it looks for the user's tickets. */
  public static final class Keytab extends ShellBasedUnixGroupsMapping {
    // Logging in makes another.
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    @Override
    public void setConf(Configuration conf) {
      super.setConf(conf);
      if (conf == null || STARTED.getAndSet(true)) {
        return;
      }
      try {
        UserGroupInformation.setConfiguration(conf);
        UserGroupInformation.loginUserFromKeytab(
            conf.get("launcher.login.principal"), conf.get("launcher.login.keytab"));
      } catch (IOException e) {
        throw new UncheckedIOException("cannot log in; is the cluster's kdc running?", e);
      }
    }
  }
}
