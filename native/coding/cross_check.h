// Judges a repair from fingerprints taken under one seed over one range.
#pragma once

#include <map>

#include "coding/fingerprint.h"
#include "coding/stripe.h"

namespace stripeline {

using Digests = std::map<int, Digest>;  // By block index.

struct Verdict {
  enum class Kind {
    kAgree,     // Every equation holds, and there is at least one.
    kNoSpare,   // There is no equation to test.
    kOutvoted,  // `wrong` are wrong. `trusted` agree among themselves, with one to spare.
    kConflict,  // They disagree, and the evidence does not say who is wrong.
  };
  Kind kind;
  Indices trusted;  // Empty for kConflict.
  Indices wrong;
};

// Tests the survivors against each other. Where they disagree, all-zero parity is not heard as a
// witness: old Hadoop bugs left such blocks, and in a short group they can outnumber the truth.
Verdict JudgeSurvivors(const Stripe& stripe, const Digests& survivors);

// The digest that block `index` must have, given `survivors` that agree.
Result<Digest> ExpectedDigest(const Stripe& stripe, const Digests& survivors, int index);

}  // namespace stripeline
