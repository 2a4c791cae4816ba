// Replacing and removing several files, either all or none.
#pragma once

#include <filesystem>
#include <vector>

namespace unmix {

/// An unused hidden name in the directory of `target`.
std::filesystem::path make_temporary_path(const std::filesystem::path& target);

/// Each change takes effect at once, or throws `OutputError`. Unless `commit` is called, the
/// destructor restores the old files.
class FileTransaction {
 public:
  FileTransaction() = default;
  ~FileTransaction();
  FileTransaction(const FileTransaction&) = delete;
  FileTransaction& operator=(const FileTransaction&) = delete;

  void rename_file(const std::filesystem::path& source, const std::filesystem::path& target);
  void remove_file(const std::filesystem::path& target);
  void commit();

 private:
  struct Change {
    std::filesystem::path target;
    /// Empty if `target` did not exist.
    std::filesystem::path backup;
  };

  std::vector<Change> changes_;
};

}  // namespace unmix
