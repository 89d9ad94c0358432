package io.stripeline.hdfs.doctor;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** The fields and methods that a class file uses, from its constant pool (JVMS 4.4). */
final class ClassReferences {
  private static final int UTF8 = 1;
  private static final int FIELD = 9;
  private static final int INTERFACE_METHOD = 11;

  /** By tag: the bytes of an entry. Those of 8 take two places. */
  private static final int[] ENTRY_BYTES = {
    0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2
  };

  private final int[] tags;
  private final String[] texts;
  private final byte[][] entries;

  /** Those that this JVM's class path lacks, by name. No class is initialised. */
  static Set<String> missingFor(InputStream classFile) throws IOException {
    try {
      return new ClassReferences(classFile).missing();
    } catch (EOFException | RuntimeException e) { // Reflection has no one way to refuse a name.
      throw new IOException("a class in Stripeline's jar is damaged; install the jar again", e);
    }
  }

  private ClassReferences(InputStream classFile) throws IOException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(classFile));
    in.readLong(); // Its magic number and version.
    int count = in.readUnsignedShort();
    tags = new int[count];
    texts = new String[count];
    entries = new byte[count][];
    for (int i = 1; i < count; i += entries[i].length == 8 ? 2 : 1) {
      tags[i] = in.readUnsignedByte();
      texts[i] = tags[i] == UTF8 ? in.readUTF() : null;
      entries[i] = new byte[ENTRY_BYTES[tags[i]]];
      in.readFully(entries[i]);
    }
  }

  private Set<String> missing() {
    Set<String> missing = new TreeSet<>();
    for (int i = 1; i < tags.length; i++) {
      if (tags[i] < FIELD || tags[i] > INTERFACE_METHOD) {
        continue;
      }
      String owner = texts[link(link(i, 0), 0)].replace('/', '.');
      String name = texts[link(link(i, 1), 0)];
      try {
        if (!has(Class.forName(owner, false, loader()), name, texts[link(link(i, 1), 1)])) {
          missing.add(owner + "." + name);
        }
      } catch (ClassNotFoundException | TypeNotPresentException | LinkageError e) {
        missing.add(String.valueOf(e.getMessage()).replace('/', '.'));
      }
    }
    return missing;
  }

  private int link(int entry, int which) {
    return ByteBuffer.wrap(entries[entry]).getChar(2 * which);
  }

  private static ClassLoader loader() {
    return ClassReferences.class.getClassLoader();
  }

  private static boolean has(Class<?> owner, String name, String descriptor) {
    if (owner == null) {
      return false;
    }
    return declares(owner, name, descriptor)
        || (!name.equals("<init>")
            && (has(owner.isInterface() ? Object.class : owner.getSuperclass(), name, descriptor)
                || Arrays.stream(owner.getInterfaces())
                    .anyMatch(each -> has(each, name, descriptor))));
  }

  private static boolean declares(Class<?> owner, String name, String descriptor) {
    boolean isField = !descriptor.startsWith("(");
    MethodType type =
        MethodType.fromMethodDescriptorString(isField ? "()" + descriptor : descriptor, loader());
    Predicate<Executable> takesThem =
        each -> Arrays.equals(each.getParameterTypes(), type.parameterArray());
    try {
      if (isField) {
        return Arrays.stream(owner.getDeclaredFields())
            .anyMatch(each -> each.getName().equals(name) && each.getType() == type.returnType());
      }
      return name.equals("<init>")
          ? Arrays.stream(owner.getDeclaredConstructors()).anyMatch(takesThem)
          : Arrays.stream(owner.getDeclaredMethods())
              .filter(
                  each -> each.getName().equals(name) && each.getReturnType() == type.returnType())
              .anyMatch(takesThem);
    } catch (NoClassDefFoundError e) {
      // Another of its members uses an optional library, which only stops reflection.
      return true;
    }
  }
}
