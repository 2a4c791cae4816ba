#include "io/file_transaction.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <format>
#include <random>

#include "unmix/types.h"

namespace unmix {
namespace {

[[noreturn]] void throw_rename_error(const std::filesystem::path& target) {
  throw OutputError(
      std::format("can't replace {}: {}", target.string(), std::generic_category().message(errno)));
}

}  // namespace

std::filesystem::path make_temporary_path(const std::filesystem::path& target) {
  thread_local std::random_device device;
  return target.parent_path() / std::format(".unmix-{:08x}{:08x}.part", device(), device());
}

FileTransaction::~FileTransaction() {
  for (; !changes_.empty(); changes_.pop_back()) {
    const auto& [target, backup] = changes_.back();
    if (backup.empty()) {
      ::unlink(target.c_str());
    } else if (std::error_code error;
               equivalent(target, backup, error) || ::rename(backup.c_str(), target.c_str()) == 0) {
      ::unlink(backup.c_str());
    }
  }
}

void FileTransaction::rename_file(const std::filesystem::path& source,
                                  const std::filesystem::path& target) {
  struct stat status {};
  const std::filesystem::path backup = make_temporary_path(target);
  if (::lstat(target.c_str(), &status) != 0) {
    changes_.push_back({target, {}});
  } else if (status.st_uid == ::geteuid() && ::link(target.c_str(), backup.c_str()) == 0) {
    // With a hard link, `target` exists at all times. A sticky directory would not let us remove
    // a link to another user's file.
    changes_.push_back({target, backup});
  } else {
    remove_file(target);
  }
  if (::rename(source.c_str(), target.c_str()) != 0) throw_rename_error(target);
}

void FileTransaction::remove_file(const std::filesystem::path& target) {
  const std::filesystem::path backup = make_temporary_path(target);
  if (::rename(target.c_str(), backup.c_str()) != 0) throw_rename_error(target);
  changes_.push_back({target, backup});
}

void FileTransaction::commit() {
  for (const Change& change : changes_) {
    if (!change.backup.empty()) ::unlink(change.backup.c_str());
  }
  changes_.clear();
}

}  // namespace unmix
