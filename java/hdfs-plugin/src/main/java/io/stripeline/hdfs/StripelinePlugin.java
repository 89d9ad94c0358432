package io.stripeline.hdfs;

import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.util.ServicePlugin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a DataNode's erasure-coding repairs to the Stripeline helper on the same host. Name this
 * class in {@code dfs.datanode.plugins}; docs/hdfs-plugin.md lists the settings.
 */
public final class StripelinePlugin implements ServicePlugin {
  private static final Logger LOG = LoggerFactory.getLogger(StripelinePlugin.class);
  private static final String BEAN_NAME = "io.stripeline:type=Plugin";

  private Takeover takeover;
  private ObjectName beanName;

  /** Never throws, and never waits for the helper or the NameNode. */
  @Override
  public synchronized void start(Object service) {
    if (!(service instanceof DataNode)) {
      LOG.error("{} belongs in dfs.datanode.plugins, and does nothing here", getClass().getName());
      return;
    }
    DataNode datanode = (DataNode) service;
    PluginSettings settings;
    try {
      settings = new PluginSettings(datanode.getConf());
    } catch (IllegalArgumentException e) {
      LOG.error("Stripeline stays stock because of a bad setting. {}", e.getMessage());
      return;
    }
    try {
      takeover = new Takeover(datanode, settings);
      takeover.start(TaskReader::new);
      publish(datanode.getXferPort());
    } catch (RuntimeException | LinkageError e) {
      LOG.error("Stripeline stays stock because it could not start", e);
      stop();
    }
  }

  private void publish(int transferPort) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    try {
      try {
        beanName = server.registerMBean(takeover, new ObjectName(BEAN_NAME)).getObjectName();
      } catch (InstanceAlreadyExistsException e) {
        // Several DataNodes share this JVM.
        ObjectName distinct = new ObjectName(BEAN_NAME + ",port=" + transferPort);
        beanName = server.registerMBean(takeover, distinct).getObjectName();
      }
    } catch (JMException e) {
      LOG.warn("Cannot publish {}", BEAN_NAME, e);
    }
  }

  /** Null unless the plugin is running. */
  synchronized PluginMXBean status() {
    return takeover;
  }

  @Override
  public synchronized void stop() {
    if (takeover != null) {
      takeover.close();
      takeover = null;
    }
    if (beanName != null) {
      try {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(beanName);
      } catch (JMException e) {
        LOG.warn("Cannot withdraw {}", beanName, e);
      }
      beanName = null;
    }
  }

  @Override
  public void close() {
    stop();
  }

  @Override
  public String toString() {
    return "Stripeline";
  }
}
