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

// What a set of survivors can show about some lost blocks, whatever their content. In an MDS stripe
// all are relevant, and one spare tests them.
struct Evidence {
  // The sources, and the blocks that equations link to them. The rest say nothing of the result.
  Indices relevant;
  // Whether every source is in an equation, so that no one wrong block can spoil the result unseen.
  bool tests_sources = false;
};

// `survivors` has no repeats. kUnrecoverable if they do not determine `lost`.
Result<Evidence> WeighEvidence(const Stripe& stripe, const Indices& survivors, const Indices& lost);

// The digest that block `index` must have, given `survivors` that agree.
Result<Digest> ExpectedDigest(const Stripe& stripe, const Digests& survivors, int index);

}  // namespace stripeline
