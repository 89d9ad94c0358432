#include "coding/cross_check.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <utility>

namespace stripeline {
namespace {

constexpr Digest kZeroDigest{};

// A combination of blocks that the code makes zero.
struct Equation {
  Row coefficients;  // One for each block of the set.
  Digest residue;    // What their digests make of it.
};

using Equations = std::vector<Equation>;

Indices IndicesOf(const Digests& digests) {
  Indices indices;
  for (const auto& [index, digest] : digests) indices.push_back(index);
  return indices;
}

Digest Combine(const Row& coefficients, const Digests& digests) {
  Digest sum{};
  size_t column = 0;
  for (const auto& [index, digest] : digests) AddMultiple(sum, coefficients[column++], digest);
  return sum;
}

// The coefficients of one independent equation for each block that the blocks before it determine.
Matrix RelationsAmong(const Stripe& stripe, const Indices& indices) {
  Matrix recipes = *stripe.Decoder(indices, indices);  // Blocks always determine themselves.
  Matrix relations;
  for (size_t i = 0; i < recipes.size(); ++i) {
    if (recipes[i][i] != 0) continue;
    recipes[i][i] = 1;
    relations.push_back(std::move(recipes[i]));
  }
  return relations;
}

Equations EquationsAmong(const Stripe& stripe, const Digests& blocks) {
  Equations equations;
  for (Row& relation : RelationsAmong(stripe, IndicesOf(blocks))) {
    const Digest residue = Combine(relation, blocks);
    equations.push_back({std::move(relation), residue});
  }
  return equations;
}

using Columns = std::bitset<256>;

Columns ColumnsUsedBy(const Row& row) {
  Columns used;
  for (size_t column = 0; column < row.size(); ++column) used[column] = row[column] != 0;
  return used;
}

bool AllHold(const Equations& equations) {
  return std::all_of(equations.begin(), equations.end(),
                     [](const Equation& equation) { return equation.residue == kZeroDigest; });
}

// The first equation in which the block at `column` takes part, or null.
const Equation* FirstUsing(const Equations& equations, size_t column) {
  for (const Equation& equation : equations) {
    if (equation.coefficients[column] != 0) return &equation;
  }
  return nullptr;
}

// Whether a fault in the block at `column` alone would leave exactly these residues.
bool Explains(const Equations& equations, size_t column) {
  const Equation* first = FirstUsing(equations, column);
  if (first == nullptr) return false;
  Digest fault{};
  AddMultiple(fault, GfInverse(first->coefficients[column]), first->residue);
  return std::all_of(equations.begin(), equations.end(), [&](const Equation& equation) {
    Digest residue{};
    AddMultiple(residue, equation.coefficients[column], fault);
    return residue == equation.residue;
  });
}

// The block whose removal reconciles the others, if there is exactly one such block.
std::optional<int> SoleCulprit(const Equations& equations, const Indices& indices) {
  Indices suspects;
  for (size_t column = 0; column < indices.size(); ++column) {
    if (Explains(equations, column)) suspects.push_back(indices[column]);
  }
  if (suspects.size() != 1) return std::nullopt;
  return suspects.front();
}

// Whether the blocks agree and each is tested. In a code with local groups, a spare in one group
// says nothing about the blocks of another.
bool VouchForEachOther(const Stripe& stripe, const Digests& blocks) {
  const Equations equations = EquationsAmong(stripe, blocks);
  for (size_t column = 0; column < blocks.size(); ++column) {
    if (FirstUsing(equations, column) == nullptr) return false;
  }
  return !equations.empty() && AllHold(equations);
}

// The survivors to believe when not all agree. Every equation among them takes in a parity that is
// not zero, so zeros alone never carry a vote.
std::optional<Digests> FindWitnesses(const Stripe& stripe, Digests blocks) {
  std::erase_if(blocks, [&](const auto& block) {
    return block.first >= stripe.code().data_units() && block.second == kZeroDigest;
  });
  if (const Equations equations = EquationsAmong(stripe, blocks); !AllHold(equations)) {
    const std::optional<int> culprit = SoleCulprit(equations, IndicesOf(blocks));
    if (!culprit) return std::nullopt;
    blocks.erase(*culprit);
  }
  if (!VouchForEachOther(stripe, blocks)) return std::nullopt;
  return blocks;
}

}  // namespace

Verdict JudgeSurvivors(const Stripe& stripe, const Digests& survivors) {
  Digests stored = survivors;
  std::erase_if(stored, [&](const auto& block) { return !stripe.Stores(block.first); });
  if (const Equations equations = EquationsAmong(stripe, stored); AllHold(equations)) {
    return {equations.empty() ? Verdict::Kind::kNoSpare : Verdict::Kind::kAgree, IndicesOf(stored)};
  }

  const std::optional<Digests> witnesses = FindWitnesses(stripe, stored);
  if (!witnesses) return {Verdict::Kind::kConflict};
  Verdict verdict{Verdict::Kind::kOutvoted};
  for (const auto& [index, digest] : stored) {
    if (witnesses->contains(index)) {
      verdict.trusted.push_back(index);
    } else if (const Result<Digest> due = ExpectedDigest(stripe, *witnesses, index); due.ok()) {
      (*due == digest ? verdict.trusted : verdict.wrong).push_back(index);
    }
  }
  if (verdict.wrong.empty()) return {Verdict::Kind::kConflict};
  return verdict;
}

Result<Evidence> WeighEvidence(const Stripe& stripe, const Indices& survivors,
                               const Indices& lost) {
  SL_ASSIGN(const Matrix decoder, stripe.Decoder(survivors, lost));
  Columns sources;
  for (const Row& row : decoder) sources |= ColumnsUsedBy(row);

  const Matrix relations = RelationsAmong(stripe, survivors);
  Columns tested;
  for (bool grew = true; grew;) {
    const Columns before = tested;
    for (const Row& relation : relations) {
      const Columns used = ColumnsUsedBy(relation);
      if ((used & (sources | tested)).any()) tested |= used;
    }
    grew = tested != before;
  }

  Evidence evidence{.tests_sources = (sources & ~tested).none()};
  for (size_t column = 0; column < survivors.size(); ++column) {
    if (sources[column] || tested[column]) evidence.relevant.push_back(survivors[column]);
  }
  return evidence;
}

Result<Digest> ExpectedDigest(const Stripe& stripe, const Digests& survivors, int index) {
  SL_ASSIGN(const Matrix decoder, stripe.Decoder(IndicesOf(survivors), {index}));
  return Combine(decoder.front(), survivors);
}

}  // namespace stripeline
