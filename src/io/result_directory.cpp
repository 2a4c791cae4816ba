#include "io/result_directory.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <cerrno>
#include <format>
#include <fstream>

#include "core/buffer.h"
#include "core/thread_pool.h"
#include "io/bytes.h"

namespace unmix {
namespace {

constexpr std::string_view kManifestPrefix = "results of ";

bool is_inner_path(const std::filesystem::path& relative_path) {
  return !relative_path.empty() && relative_path.is_relative() &&
         *relative_path.lexically_normal().begin() != "..";
}

[[noreturn]] void throw_ownership_error(const std::filesystem::path& path, std::string_view cause) {
  throw OptionError(std::format("{} {}; move or delete it, or choose another output directory",
                                path.string(), cause));
}

[[noreturn]] void throw_modified_error(const std::filesystem::path& path) {
  throw_ownership_error(path, "was modified after the previous run wrote it, and would be lost");
}

}  // namespace

ResultDirectory::ResultDirectory(std::filesystem::path directory, std::string_view command,
                                 Execution execution)
    : directory_(directory.empty() ? "." : std::move(directory)),
      header_(std::format("{}unmix {}", kManifestPrefix, command)),
      execution_(std::move(execution)) {
  read_manifest();
}

std::filesystem::path ResultDirectory::get_manifest_path() const {
  return directory_ / ".unmix_manifest";
}

std::filesystem::path ResultDirectory::get_relative_path(const std::filesystem::path& path) const {
  return absolute(path).lexically_normal().lexically_relative(
      absolute(directory_).lexically_normal());
}

bool ResultDirectory::contains(const std::filesystem::path& path) const {
  return !path.empty() && path != "-" && is_inner_path(get_relative_path(path));
}

void ResultDirectory::read_manifest() {
  previous_files_.clear();
  std::error_code error;
  if (!is_regular_file(get_manifest_path(), error)) return;
  std::ifstream manifest(get_manifest_path());
  std::string header;
  // Without the header, the files have no entries and count as the user's.
  if (!std::getline(manifest, header) || !header.starts_with(kManifestPrefix)) return;
  Fingerprint fingerprint;
  for (std::string name; manifest >> std::hex >> fingerprint.hash >> std::dec >> fingerprint.size &&
                         std::getline(manifest >> std::ws, name);) {
    const std::filesystem::path path = directory_ / name;
    if (!is_inner_path(name) || !is_regular_file(path, error)) continue;
    if (header != header_) {
      throw OptionError(std::format(
          "{} holds the {}, such as {}; delete them, or choose another output directory",
          directory_.string(), header, name));
    }
    if (static_cast<Index>(file_size(path, error)) != fingerprint.size) throw_modified_error(path);
    previous_files_[name] = fingerprint;
  }
}

std::vector<std::filesystem::path> ResultDirectory::list_previous_files() const {
  std::vector<std::filesystem::path> paths;
  for (const auto& [name, fingerprint] : previous_files_) paths.push_back(directory_ / name);
  return paths;
}

void ResultDirectory::validate_path(const std::filesystem::path& path) const {
  std::error_code error;
  if (contains(path) && is_regular_file(path, error) && path != get_manifest_path() &&
      !previous_files_.contains(get_relative_path(path))) {
    throw_ownership_error(path,
                          "would be overwritten, and is not listed as a result of a previous run");
  }
}

ResultDirectory::Fingerprint ResultDirectory::compute_fingerprint(
    const std::filesystem::path& path) const {
  constexpr Index kChunkBytes = Index{256} << 10;
  // If a standard library changes this hash, old results count as modified and are never removed.
  const std::hash<std::string_view> hash;
  const Bytes bytes = Bytes::open(path, execution_);
  std::vector<std::uint64_t> chunk_hashes(divide_up(bytes.size(), kChunkBytes));
  ThreadPool thread_pool(execution_);
  std::vector<std::string> buffers(thread_pool.size());
  thread_pool.run_tasks(std::ssize(chunk_hashes), [&](Index chunk, int worker) {
    chunk_hashes[chunk] = hash(bytes.read_range(chunk * kChunkBytes, kChunkBytes, buffers[worker]));
  });
  return {bytes.size(), hash({reinterpret_cast<const char*>(chunk_hashes.data()),
                              chunk_hashes.size() * sizeof(std::uint64_t)})};
}

void ResultDirectory::lock_and_verify() {
  // Other errors are ignored, since some network file systems can't lock a directory.
  lock_ = UniqueDescriptor(::open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    execution_.check_stop();
    ::poll(nullptr, 0, kStopPollMilliseconds);
  }
  read_manifest();
  for (const auto& [name, fingerprint] : previous_files_) {
    const std::filesystem::path path = directory_ / name;
    if (compute_fingerprint(path) != fingerprint) throw_modified_error(path);
  }
}

void ResultDirectory::add_file(const std::filesystem::path& path,
                               const std::filesystem::path& content_path) {
  validate_path(path);
  new_files_[get_relative_path(path)] = compute_fingerprint(content_path);
}

std::vector<std::filesystem::path> ResultDirectory::list_obsolete_files() const {
  std::vector<std::filesystem::path> paths = list_previous_files();
  std::erase_if(paths,
                [&](const auto& path) { return new_files_.contains(get_relative_path(path)); });
  return paths;
}

std::string ResultDirectory::format_manifest() const {
  std::string text = header_ + '\n';
  for (const auto& [name, fingerprint] : new_files_) {
    text += std::format("{:016x} {} {}\n", fingerprint.hash, fingerprint.size, name.string());
  }
  return text;
}

}  // namespace unmix
