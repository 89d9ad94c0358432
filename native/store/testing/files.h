// Block and checksum files for tests, made without the code under test.
#pragma once

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "store/store.h"

namespace stripeline {

inline void PutFile(const std::string& path, const std::vector<uint8_t>& bytes) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes.data()),
             static_cast<std::streamsize>(bytes.size()));
}

inline std::vector<uint8_t> GetFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

// HDFS's `.meta` for `data`, with each CRC taken a bit at a time.
inline std::vector<uint8_t> MetaFor(const std::vector<uint8_t>& data, ChecksumLayout layout = {}) {
  std::vector<uint8_t> meta = {0, 1, static_cast<uint8_t>(layout.type)};
  const auto append = [&meta](uint32_t word) {
    for (int shift = 24; shift >= 0; shift -= 8) meta.push_back(word >> shift);
  };
  append(layout.chunk_bytes);
  if (layout.type == ChecksumLayout::Type::kNone) return meta;
  const uint32_t polynomial = layout.type == ChecksumLayout::Type::kCrc32 ? 0xedb88320 : 0x82f63b78;
  for (size_t start = 0; start < data.size(); start += layout.chunk_bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = start; i < data.size() && i < start + layout.chunk_bytes; ++i) {
      crc ^= data[i];
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * polynomial);
    }
    append(~crc);
  }
  return meta;
}

}  // namespace stripeline
