// Makes the archive that the build would have packaged from a mutant's classes.
package polymut.guest;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/**
 * Replaces the entries that are exact copies of changed files, below any prefix such as {@code
 * BOOT-INF/classes}, and in the project's own archives inside an archive. It fails wherever the
 * build has done more than copy, as when it relocates classes.
 */
final class ArchivePatcher {
  private static final int CHANGE_FIELDS = 3;

  private final List<String> ownArchives;
  private final List<String> changes;

  private ArchivePatcher(List<String> ownArchives, List<String> changes) {
    this.ownArchives = ownArchives;
    this.changes = changes;
  }

  /**
   * The fields are the archive, its copy, and the names of the project's archives with slashes
   * between them. Then each change has a path in a class folder, the old file, which need not
   * exist, and the new one, which is empty if there is none.
   */
  static void patch(List<String> fields) throws IOException {
    ArchivePatcher patcher =
        new ArchivePatcher(
            Arrays.asList(fields.get(2).split("/")), fields.subList(3, fields.size()));
    byte[] archive = Files.readAllBytes(Paths.get(fields.get(0)));
    Files.write(Paths.get(fields.get(1)), patcher.patched(archive));
  }

  private byte[] patched(byte[] archive) throws IOException {
    Map<String, byte[]> contents = new LinkedHashMap<>();
    List<String> stored = new ArrayList<>();
    try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(archive))) {
      for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
        boolean isOwn = ownArchives.contains(fileName(entry.getName()));
        contents.put(entry.getName(), isOwn ? patched(readAll(in)) : readAll(in));
        if (entry.getMethod() == ZipEntry.STORED) {
          stored.add(entry.getName());
        }
      }
    }
    if (contents.isEmpty()) {
      throw new IOException("it is no zip file");
    }
    applyChanges(contents);

    ByteArrayOutputStream result = new ByteArrayOutputStream();
    try (ZipOutputStream out = new ZipOutputStream(result)) {
      for (Map.Entry<String, byte[]> content : contents.entrySet()) {
        ZipEntry entry = new ZipEntry(content.getKey());
        if (stored.contains(content.getKey())) {
          CRC32 checksum = new CRC32();
          checksum.update(content.getValue());
          entry.setMethod(ZipEntry.STORED);
          entry.setSize(content.getValue().length);
          entry.setCrc(checksum.getValue());
        }
        out.putNextEntry(entry);
        out.write(content.getValue());
      }
    }
    return result.toByteArray();
  }

  private void applyChanges(Map<String, byte[]> contents) throws IOException {
    for (int at = 0; at < changes.size(); at += CHANGE_FIELDS) {
      String path = changes.get(at);
      Path old = Paths.get(changes.get(at + 1));
      String replacement = changes.get(at + 2);
      if (!Files.exists(old)) {
        throw new IOException("the build would add " + path);
      }
      byte[] original = Files.readAllBytes(old);
      List<String> namesakes = new ArrayList<>(contents.keySet());
      namesakes.removeIf(name -> !fileName(name).equals(fileName(path)));
      List<String> copies = new ArrayList<>(namesakes);
      copies.removeIf(name -> !Arrays.equals(contents.get(name), original));
      if (copies.isEmpty() && !namesakes.isEmpty()) {
        throw new IOException("the build has rewritten " + path);
      }
      for (String name : copies) {
        if (replacement.isEmpty()) {
          contents.remove(name);
        } else {
          contents.put(name, Files.readAllBytes(Paths.get(replacement)));
        }
      }
    }
  }

  private static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private static byte[] readAll(InputStream in) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    byte[] buffer = new byte[1 << 16];
    for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
      content.write(buffer, 0, count);
    }
    return content.toByteArray();
  }
}
