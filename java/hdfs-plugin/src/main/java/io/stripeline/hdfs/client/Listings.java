package io.stripeline.hdfs.client;

import io.stripeline.hdfs.drafts.Names;
import io.stripeline.hdfs.writes.SideNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.thirdparty.com.google.common.collect.MapMaker;

/** Hides side files from listings, and gives files with tails their whole length. */
final class Listings {
  interface Pages {
    /** Null if there is no such directory. */
    DirectoryListing after(byte[] name) throws IOException;
  }

  interface Lengthener {
    HdfsFileStatus lengthen(String path, HdfsFileStatus file) throws IOException;
  }

  private final ClientProtocol namenode;
  private final Lengthener lengthener;

  /** The ids of the files with side folders, by the very array that asks for the next page. */
  private final Map<byte[], Set<Long>> carried = new MapMaker().weakKeys().makeMap();

  Listings(ClientProtocol namenode, Lengthener lengthener) {
    this.namenode = namenode;
    this.lengthener = lengthener;
  }

  /** Side folders sort near the front, so the first page nearly always shows them all. */
  DirectoryListing page(String directory, byte[] after, Pages pages) throws IOException {
    DirectoryListing page = pages.after(after);
    if (page == null) {
      return null;
    }
    List<HdfsFileStatus> entries = Arrays.asList(page.getPartialListing());
    Set<Long> written = carried.get(after);
    if (written == null && after.length == 0 && (!page.hasMore() || isPastSideFiles(page))) {
      written = filesOfFolders(entries);
    }
    if (written == null && entries.stream().anyMatch(NamespaceClient::isStriped)) {
      List<HdfsFileStatus> sides = new ArrayList<>();
      SideNames.list(namenode, directory, SideNames.PREFIX, sides::add);
      written = filesOfFolders(sides);
    }
    byte[] last = page.getLastName();
    if (written != null && page.hasMore()) {
      carried.put(last, written);
    }
    List<HdfsFileStatus> shown =
        show(directory, entries, written == null ? Collections.emptySet() : written);
    if (shown.isEmpty() && page.hasMore()) {
      return page(directory, last, pages);
    }
    return new DirectoryListing(shown.toArray(new HdfsFileStatus[0]), page.getRemainingEntries()) {
      @Override
      public byte[] getLastName() {
        return last;
      }
    };
  }

  /** The NameNode sorts by signed bytes. */
  private static boolean isPastSideFiles(DirectoryListing page) {
    return page.getLastName()[0] > SideNames.PREFIX.charAt(0);
  }

  static Set<Long> filesOfFolders(List<HdfsFileStatus> entries) {
    return entries.stream()
        .map(HdfsFileStatus::getLocalName)
        .filter(SideNames::isHidden)
        .map(SideNames::fileOf)
        .collect(Collectors.toSet());
  }

  List<HdfsFileStatus> show(String directory, List<HdfsFileStatus> entries, Set<Long> written)
      throws IOException {
    List<HdfsFileStatus> shown = new ArrayList<>(entries.size());
    for (HdfsFileStatus entry : entries) {
      String name = entry.getLocalName();
      // The listing of a file has it under an empty name.
      if (name.isEmpty() || written.contains(entry.getFileId())) {
        shown.add(
            lengthener.lengthen(name.isEmpty() ? directory : Names.child(directory, name), entry));
      } else if (!SideNames.isHidden(name)) {
        shown.add(entry);
      }
    }
    return shown;
  }
}
