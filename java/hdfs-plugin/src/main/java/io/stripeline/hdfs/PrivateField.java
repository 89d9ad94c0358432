package io.stripeline.hdfs;

import java.lang.invoke.MethodType;
import java.lang.reflect.Field;

/**
 * A private field of Hadoop's that was found to exist, with the expected type. Not for
 * applications.
 */
public final class PrivateField<T> {
  private final Field field;
  private final Class<T> type;

  /** For a primitive field, {@code type} is the boxed type. */
  public PrivateField(Class<?> owner, String name, Class<T> type) throws NoSuchFieldException {
    String missing = owner.getName() + " has no field " + type.getSimpleName() + " " + name;
    try {
      field = owner.getDeclaredField(name);
    } catch (NoSuchFieldException e) {
      throw new NoSuchFieldException(missing);
    }
    Class<?> boxed = MethodType.methodType(field.getType()).wrap().returnType();
    if (!type.isAssignableFrom(boxed)) {
      throw new NoSuchFieldException(missing);
    }
    field.setAccessible(true);
    this.type = type;
  }

  public T get(Object owner) {
    try {
      return type.cast(field.get(owner));
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("cannot read " + field, e);
    }
  }

  public void set(Object owner, T value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("cannot write " + field, e);
    }
  }
}
