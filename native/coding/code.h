#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "coding/matrix.h"

namespace stripeline {

// A systematic linear code: blocks 0 to k-1 are data, and the next m are parity. Cheap to copy.
class Code {
 public:
  // "rs-6-3", "rs-legacy-6-3", "jerasure-6-3", "xor-2-1", "qcrs-6-3", "raid6-4-2", "isa-4-2",
  // "lrc-12-2-2" or an HDFS policy name such as "RS-6-3-1024k", in any letter case. The error lists
  // the families and their limits.
  static Result<Code> Parse(std::string_view name);

  // In lower case, without the cell: "rs-6-3".
  const std::string& name() const { return name_; }
  // The cell that a policy name gave.
  std::optional<uint64_t> policy_cell_bytes() const { return policy_cell_bytes_; }

  int data_units() const { return static_cast<int>(generator_->front().size()); }
  int parity_units() const { return units() - data_units(); }
  int units() const { return static_cast<int>(generator_->size()); }

  // Any set of this many blocks can be rebuilt from the rest.
  int tolerated_losses() const;
  // The most survivors that a repair can leave unused.
  int most_spares() const;

  // The data is cut into this many equal runs, and the first parities are their sums. An MDS code
  // has none.
  int local_groups() const { return local_groups_; }
  // Nothing for a global parity.
  std::optional<int> LocalGroupOf(int index) const;

  // Block `index` as a combination of the data blocks.
  const Row& row(int index) const { return generator_->at(index); }

 private:
  Code(std::string name, Matrix parity, int local_groups,
       std::optional<uint64_t> policy_cell_bytes);

  std::string name_;
  std::shared_ptr<const Matrix> generator_;
  int local_groups_;
  std::optional<uint64_t> policy_cell_bytes_;
};

}  // namespace stripeline
