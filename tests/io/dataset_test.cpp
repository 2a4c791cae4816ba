#include "io/file_fixture.h"

namespace unmix {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Datasets = FileTest;

TEST_F(Datasets, SelectChannelsByNamePatternTypeOrIndex) {
  const Dataset dataset({save_file("x.csv", "Fp1,Fp2,Cz..,VEOG,Status\n1,2,3,4,0\n5,3,1,2,1\n")});
  EXPECT_THAT(dataset.select_channels(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(dataset.select_channels({.include = {"fp*", "cz"}, .exclude = {"Fp2"}}),
              ElementsAre(0, 2));
  EXPECT_THAT(dataset.select_channels({.exclude = {"type:eeg"}}), ElementsAre(3));
  EXPECT_THAT(dataset.select_channels({.include = {"3-4", "0"}}), ElementsAre(0, 3, 4));
  EXPECT_THAT([&] { return dataset.select_channels({.exclude = {"Oz"}}); },
              ThrowsMessage<InputError>(HasSubstr("no channel 'Oz'")));
}

TEST_F(Datasets, ConcatenateFilesWithChannelsMatchedByName) {
  const Dataset dataset(
      {save_file("1.csv", "a,b\n1,2\n3,4\n"), save_file("2.csv", "c,B,a\n0,6,5\n0,8,7\n")});
  const RecordingPtr concatenated = dataset.get_recording(dataset.select_channels());
  EXPECT_EQ(read_all_values(*concatenated), (Values{{1, 3, 5, 7}, {2, 4, 6, 8}}));
  EXPECT_THAT(concatenated->info().breaks, ElementsAre(2));
  EXPECT_EQ(concatenated->describe_location(3), "line 3 of 2.csv");
}

TEST_F(Datasets, RejectFilesWithMismatchedChannels) {
  const Path first = save_file("1.csv", "a,b\nV,V\n1,2\n3,4\n");
  const auto make_concatenation_call = [&](std::string_view text) {
    return [=, this] { return Dataset({first, save_file("2.csv", text)}).get_recording({0, 1}); };
  };
  EXPECT_THAT(make_concatenation_call("a,c\n1,2\n3,4\n"),
              ThrowsMessage<InputError>(HasSubstr("lacks 1 channel")));
  EXPECT_THAT(make_concatenation_call("a,b\nV,mV\n1,2\n3,4\n"),
              ThrowsMessage<InputError>(HasSubstr("in 'mV'")));
}

TEST_F(Datasets, CombineSingleChannelFilesAsChannels) {
  const Dataset dataset({save_file("left.txt", "1\n5\n3\n"), save_file("right.txt", "4\n2\n")});
  EXPECT_EQ(read_all_values(*dataset.get_recording({0, 1})), (Values{{1, 5}, {4, 2}}));
  EXPECT_THAT(dataset.get_channel_names({0, 1}), ElementsAre("left", "right"));
  EXPECT_THAT(dataset.get_notes(), ElementsAre(HasSubstr("first 2")));
}

TEST_F(Datasets, OutputsAppearOnlyWhenCommitted) {
  save_file("old.txt", "old");
  for (const bool is_committed : {false, true}) {
    {
      Outputs outputs;
      outputs.write(temp_directory / "old.txt", "new");
      outputs.write(temp_directory / "deep/er/new.txt", "new");
      EXPECT_EQ(read_file_bytes("old.txt"), "old");
      if (is_committed) outputs.commit();
    }
    EXPECT_EQ(read_file_bytes("old.txt"), is_committed ? "new" : "old");
    EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(temp_directory), {}),
              is_committed ? 4 : 1);
  }
}

}  // namespace
}  // namespace unmix
