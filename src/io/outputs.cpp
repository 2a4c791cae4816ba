#include "unmix/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <utility>

#include "io/descriptors.h"
#include "io/file_transaction.h"
#include "io/result_directory.h"

namespace unmix {

namespace fs = std::filesystem;

Outputs::Outputs(const std::vector<fs::path>& inputs, Execution execution)
    : execution_(std::move(execution)) {
  for (const fs::path& path : inputs) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    inputs_.try_emplace({status.st_dev, status.st_ino}, Input{path, status.st_size});
  }
}

Outputs::~Outputs() {
  files_.clear();
  for (; !created_directories_.empty(); created_directories_.pop_back())
    ::rmdir(created_directories_.back().c_str());
}

const Outputs::Input* Outputs::find_input(const fs::path& path) const {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return nullptr;
  const auto entry = inputs_.find({status.st_dev, status.st_ino});
  return entry == inputs_.end() ? nullptr : &entry->second;
}

void Outputs::check_input_sizes() const {
  for (const auto& [identity, input] : inputs_) {
    std::error_code error;
    const auto size = static_cast<Index>(fs::file_size(input.path, error));
    if (!error && size < input.size && find_input(input.path) == &input) {
      throw InputError(std::format("the input {} was truncated from {} to {} bytes during the run",
                                   input.path.string(), input.size, size));
    }
  }
}

void Outputs::claim_directory(const fs::path& directory, std::string_view command) {
  const auto contains_directory = [&](const auto& other) { return other->contains(directory); };
  if (std::ranges::any_of(result_directories_, contains_directory)) return;
  auto claimed = std::make_unique<ResultDirectory>(directory, command, execution_);
  for (const fs::path& path : claimed->list_previous_files()) {
    if (const Input* input = find_input(path)) {
      throw OptionError(std::format(
          "replacing the results in {} would remove or overwrite the input {}; choose another "
          "output directory",
          directory.string(), input->path.string()));
    }
  }
  result_directories_.push_back(std::move(claimed));
}

void Outputs::validate_path(const fs::path& path) const {
  if (const Input* input = find_input(path)) {
    throw OptionError(std::format("writing {} would overwrite the input {}; choose another name",
                                  path.string(), input->path.string()));
  }
  for (const auto& directory : result_directories_) directory->validate_path(path);
}

void Outputs::create_directories(const fs::path& directory) {
  std::error_code error;
  if (!directory.has_relative_path() || fs::exists(directory, error)) return;
  create_directories(directory.parent_path());
  if (fs::create_directory(directory, error)) created_directories_.push_back(directory);
  if (error) {
    throw OutputError(
        std::format("can't create the directory {}: {}", directory.string(), error.message()));
  }
}

OutputFile& Outputs::create(const fs::path& path) {
  create_directories(path.parent_path());
  validate_path(path);
  if (const Index oldest = std::ssize(files_) - get_max_open_files();
      oldest >= 0 && files_[oldest]->is_regular_file()) {
    files_[oldest]->suspend();
  }
  auto file = std::make_unique<OutputFile>(path, execution_);
  if (file->is_regular_file() && !targets_.insert(file->target_).second) {
    throw OptionError(std::format("duplicate output path {}", path.string()));
  }
  return *files_.emplace_back(std::move(file));
}

void Outputs::write(const fs::path& path, std::string_view content) {
  OutputFile& file = create(path);
  file.write(content);
  file.close();
}

std::vector<fs::path> Outputs::update_manifest(ResultDirectory& directory) {
  directory.lock_and_verify();
  for (const auto& file : files_) {
    if (file->is_regular_file() && directory.contains(file->get_path())) {
      directory.add_file(file->get_path(), file->temporary_);
    }
  }
  write(directory.get_manifest_path(), directory.format_manifest());
  return directory.list_obsolete_files();
}

std::vector<fs::path> Outputs::commit(
    const std::function<void(const std::vector<fs::path>&)>& on_commit) {
  std::vector<fs::path> paths;
  for (const auto& file : files_) {
    execution_.check_stop();
    file->close();
    paths.push_back(file->get_path());
  }
  std::vector<fs::path> obsolete_paths;
  for (const auto& directory : result_directories_) {
    std::ranges::copy(update_manifest(*directory), std::back_inserter(obsolete_paths));
  }
  check_input_sizes();

  FileTransaction transaction;
  for (const fs::path& path : obsolete_paths) transaction.remove_file(path);
  for (const auto& file : files_) {
    if (file->is_regular_file()) transaction.rename_file(file->temporary_, file->target_);
  }
  if (on_commit) on_commit(paths);
  transaction.commit();

  // This removes a subdirectory such as sources/ only if it has become empty.
  for (const fs::path& path : obsolete_paths) ::rmdir(path.parent_path().c_str());
  files_.clear();
  targets_.clear();
  created_directories_.clear();
  result_directories_.clear();
  return paths;
}

}  // namespace unmix
