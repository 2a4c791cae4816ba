#include "io/bytes.h"

#include <algorithm>

namespace unmix {

std::string get_source_name(const std::filesystem::path& path) {
  return path == "-" ? "standard input" : path.string();
}

Bytes Bytes::from_string(std::string content) {
  auto owned = std::make_shared<const std::string>(std::move(content));
  return {*owned, owned};
}

Index Bytes::size() const { return large_file ? large_file->size() : std::ssize(view); }

std::string_view Bytes::read_range(Index offset, Index count, std::string& buffer) const {
  count = std::min(count, size() - offset);
  if (!large_file) return view.substr(offset, count);
  buffer.resize(count);
  large_file->read(offset, count, buffer.data());
  return buffer;
}

std::string Bytes::read_string(Index offset, Index count) const {
  std::string buffer;
  return std::string(read_range(offset, count, buffer));
}

}  // namespace unmix
