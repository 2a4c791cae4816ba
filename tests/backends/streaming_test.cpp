#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "backend_checks.h"
#include "backends/local/local_samples.h"
#include "backends/local/store.h"
#include "unmix/outputs.h"

namespace unmix::backend_checks {
namespace {

using testing::HasSubstr;

/// Sets TMPDIR to an empty directory.
class Streaming : public testing::Test {
 protected:
  void SetUp() override {
    directory = std::filesystem::temp_directory_path() / ("streaming-" + std::to_string(getpid()));
    std::filesystem::create_directory(directory);
    setenv("TMPDIR", directory.c_str(), 1);
  }
  void TearDown() override {
    setenv("TMPDIR", directory.parent_path().c_str(), 1);
    std::filesystem::remove_all(directory);
  }

  StoredSamples store_data(Index memory, Precision precision = Precision::float32) {
    return store_samples(*as_recording(data), Vector::Zero(3), Matrix::Identity(3, 3),
                         {.precision = precision, .memory = memory}, thread_pool);
  }

  Matrix data = make_mixture(3, 5003);
  ThreadPool thread_pool{{.n_threads = 2}};
  std::filesystem::path directory;
};

TEST_F(Streaming, IsBitIdenticalToInMemoryForEverySelection) {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    // The limit is too small for all samples, but fits the smallest selection.
    const StoredSamples streamed = store_data(10'000, precision);
    const StoredSamples in_memory = store_data(1 << 20, precision);
    ASSERT_FALSE(streamed.store->is_in_memory());
    ASSERT_TRUE(in_memory.store->is_in_memory());
    EXPECT_EQ(streamed.max_squared_norms, in_memory.max_squared_norms);
    expect_same_samples(*streamed.samples, *in_memory.samples, 0);
    for (const Selection& selection :
         {Selection::make_stratified(2000), Selection::make_stratified(9),
          Selection::make_half(17, 1), Selection::make_listed({5002, 0, 64, 63, 63, 4000})}) {
      const auto a = streamed.samples->select_subset(selection, thread_pool);
      const auto b = in_memory.samples->select_subset(selection, thread_pool);
      expect_same_samples(*a, *b, 0);
      expect_same_samples(*a->select_subset(Selection::make_stratified(5), thread_pool),
                          *b->select_subset(Selection::make_stratified(5), thread_pool), 0);
    }
  }
}

TEST_F(Streaming, GathersSelectedSamples) {
  const StoredSamples streamed = store_data(0, Precision::float64);
  for (const Selection& selection :
       {Selection::make_stratified(700), Selection::make_half(17, 2)}) {
    expect_close(streamed.samples->gather_values(selection),
                 data(Eigen::indexing::all, selection.compute_indices(data.cols())), 0);
  }
}

TEST_F(Streaming, CopiesShareAndReleaseMemoryBudget) {
  const StoredSamples streamed = store_data(40'000);
  const SelectionView view(data.cols(), {Selection::make_stratified(1000)});
  StorePtr first = copy_view(*streamed.store, view, thread_pool);
  EXPECT_TRUE(first->is_in_memory());
  EXPECT_FALSE(copy_view(*streamed.store, view, thread_pool)->is_in_memory());
  first.reset();
  EXPECT_TRUE(copy_view(*streamed.store, view, thread_pool)->is_in_memory());
}

TEST_F(Streaming, ScratchFileIsUnlinked) {
  const StoredSamples streamed = store_data(0);
  EXPECT_TRUE(std::filesystem::is_empty(directory));
}

TEST_F(Streaming, ErrorNamesDirectoryAndCause) {
  const std::string disk_full_message =
      get_error_message<OutputError>([] { ScratchFile(Index{1} << 60); });
  EXPECT_THAT(disk_full_message, HasSubstr(directory.string() + ": No space left on device"));
  EXPECT_THAT(disk_full_message, HasSubstr("set TMPDIR"));
  EXPECT_TRUE(std::filesystem::is_empty(directory));

  rlimit original_limit{};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const rlimit small_limit{1000, original_limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small_limit);
  const std::string size_limit_message = get_error_message<OutputError>([&] { store_data(0); });
  setrlimit(RLIMIT_FSIZE, &original_limit);
  EXPECT_THAT(size_limit_message, HasSubstr("File too large"));

  std::filesystem::remove(directory);
  EXPECT_THAT(get_error_message<OutputError>([&] { store_data(0); }),
              HasSubstr("No such file or directory"));
}

TEST(MemorySize, ParsesUnitSuffixes) {
  for (const char* text : {"512M", "512m", "512 MB", "512MiB", "0.5G", "524288k", "536870912"}) {
    EXPECT_EQ(parse_memory(text), Index{512} << 20) << text;
  }
  for (const char* text : {"", "G", "-1G", "4X", "4 gigs", "nan", "1e30T", "4,5G"}) {
    EXPECT_THAT(get_error_message<OptionError>([&] { parse_memory(text); }),
                HasSubstr("512M or 4G"));
  }
  EXPECT_THAT(
      get_error_message<OptionError>([] { validate_options({.preparation = {.memory = 256}}); }),
      HasSubstr("memory is 256 bytes"));
}

}  // namespace
}  // namespace unmix::backend_checks
