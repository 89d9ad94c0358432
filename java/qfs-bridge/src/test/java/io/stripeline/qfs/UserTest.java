package io.stripeline.qfs;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Set;
import org.junit.jupiter.api.Test;

class UserTest {
  @Test
  void readsWhatAModeAllows() {
    User user = new User(7, 70, Set.of(71L));
    assertTrue(user.mayRead(7, 0, 0400) && user.mayRead(8, 70, 040) && user.mayRead(8, 71, 040));
    assertTrue(user.mayRead(8, 72, 04) && new User(0, 0, Set.of()).mayRead(8, 72, 0));
    assertFalse(
        user.mayRead(7, 70, 0044) || user.mayRead(8, 71, 0404) || user.mayRead(8, 72, 0660));
  }
}
