
#include <charconv>
#include <cmath>
#include <format>
#include <random>

#include "io/file_fixture.h"

namespace unmix {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Table = FileTest;

TEST_F(Table, ParsesSameValuesInEveryDialect) {
  for (const std::string_view text : {
           "a,b\n1.5,-2000\n3,4.25\n-5,6\n",
           "1.5,-2000\n3,4.25\n-5,6",
           "a;b\n1,5;-2000\n3;4,25\n-5;6\n",
           "a;b\n1,5;-2.000\n3;4,25\n-5;6\n",
           "a\tb\r\n1.5\t-2e3\r\n+3\t4.25\r\n−5\t6\r\n",
           "a,b\r1.5,-2000\r3,4.25\r-5,6\r",
           "  1.5  -2000\n  3 \t 4.25 \n -5   6\n",
           "\xEF\xBB\xBF\"a\",\"b, \"\"c\"\"\nd\"\n\"1.5\",\"-2,000\"\n\"3\",\"4.25\"\n-5,6\n",
           "\"a\",\"b\"\n\"1,5\",-2000\n3,\"4,25\"\n-5,6\n",
           "Run 7\n\nTempérature,b\n1.5,-2000\n\n3,4.25\n,\n-5,6\n\n",
           "Run seven,\n,\n1.5,-2000\n3,4.25\n-5,6\n",
           "a,b\nV,V\n1.5,-2000\n3,4.25\n-5,6\n",
           "a,b\n-,-\n1.5,-2000\n3,4.25\n-5,6\n",
           "sep=,\n1.5,-2000\n3,4.25\n-5,6\n",
           "```csv\na,b\n1.5,-2000\n3,4.25\n-5,6\n```\n",
           "# a b\n1.5 -2000\n# a pause\n3 4.25\n-5 6\n",
           "a, b,\n1.5, -2000,\n3, 4.25,\n-5, 6,\n",
           ",a,b\n0,1.5,-2000\n1,3,4.25\n2,-5,6\n",
           "\"a\" \"b\"\n\"1\" 1.5 -2000\n\"2\" 3 4.25\n\"3\" -5 6\n",
           "0,1\n1.5,-2000\n3,4.25\n-5,6\n",
           "time,a,class,b\n0,1.5,x,-2000\n1,3,y,4.25\n2,-5,x,6\nTotal,-0.5,,-1989.75\n",
       }) {
    SCOPED_TRACE(text);
    const Path path = save_file("x.csv", text);
    EXPECT_NO_THROW(EXPECT_EQ(read_all_values(*read_recording(path)),
                              (Values{{1.5, 3, -5}, {-2000, 4.25, 6}})));
  }
}

TEST_F(Table, ParsesNumbersIdenticallyToStrtod) {
  std::mt19937_64 random(0);
  // The first three are at or next to the midpoint between two adjacent doubles.
  std::vector<std::string> cells = {"9007199254740993",
                                    "9007199254740993.001",
                                    "9007199254740992.999",
                                    "-0",
                                    "1e400",
                                    "0.000000000000000000000000000001",
                                    "18446744073709551617"};
  while (cells.size() < 40'000) {
    std::string digits = std::to_string(random() >> (random() % 2 == 0 ? 0 : random() % 64));
    if (const auto point = 1 + random() % 20; point < digits.size()) digits.insert(point, ".");
    const std::string exponent = std::format("e{:+}", static_cast<int>(random() % 141) - 70);
    cells.push_back((random() % 2 == 0 ? "-" : "") + digits + (random() % 3 == 0 ? exponent : ""));
  }
  std::string text = "x;y\n";
  for (const std::string& cell : cells) text.append(cell).append(";0\n");
  for (const char mark : {'.', ','}) {
    std::ranges::replace(text, '.', mark);
    const Values actual =
        read_all_values(*read_recording(save_file("x.csv", text), {.decimal_mark = mark}));
    for (std::size_t row = 0; row < cells.size(); ++row) {
      ASSERT_EQ(actual[0][row], std::strtod(cells[row].c_str(), nullptr)) << cells[row];
    }
  }
}

TEST_F(Table, WritesShortestRoundTripDecimals) {
  std::mt19937_64 random(0);
  std::vector<double> values = {0.0,     -0.0,         1e-5, 0.1,    1,
                                100'000, 1e15 - 0.125, 1e15, 5e-324, INFINITY};
  while (values.size() < 40'000) {
    const auto digits = static_cast<std::int64_t>(random()) >> random() % 64;
    values.push_back(std::ldexp(digits >> random() % 64, -static_cast<int>(random() % 70)));
    values.push_back(std::stod(std::format("{}e-{}", digits, random() % 26)));
  }
  write_recording(make_test_recording({values}), temp_directory / "x.csv");
  std::istringstream lines(read_file_bytes("x.csv"));
  for (const double value : values) {
    std::array<char, 64> expected{};
    if (std::abs(value) >= 1e-5 && std::abs(value) < 1e15) {
      std::to_chars(expected.begin(), expected.end(), value, std::chars_format::fixed);
    } else {
      std::to_chars(expected.begin(), expected.end(), value);
    }
    std::string line;
    std::getline(lines, line);
    ASSERT_EQ(line, expected.data());
  }
}

TEST_F(Table, SkipsBlankRowsInEveryChunk) {
  std::string text = "a,b\n";
  Values expected(2);
  for (int row = 0; row < 3000; ++row) {
    text += std::format("{:1000},{}\n{}", row % 7, row * row, row % 100 == 0 ? "\n,\n" : "");
    expected[0].push_back(row % 7);
    expected[1].push_back(row * row);
  }
  EXPECT_EQ(read_all_values(*read_recording(save_file("x.csv", text))), expected);
}

TEST_F(Table, ParsesMultilineCellsAcrossChunkBoundaries) {
  std::string text = "note,a\n";
  for (int row = 0; row < 300; ++row) {
    text += std::format("\"{0}\n7,7\n{0}\",{1}\n", std::string(2000, 'x'), row % 7);
  }
  EXPECT_EQ(read_recording(save_file("x.csv", text))->n_samples(), 300);
}

TEST_F(Table, SkipsATruncatedLastRowWithAWarning) {
  const Dataset dataset({save_file("x.csv", "a,b,c\n1,2,3\n4,5,6\n7,8,9\n1,2")});
  EXPECT_EQ(dataset.get_recording(dataset.select_channels())->n_samples(), 3);
  EXPECT_THAT(dataset.get_warnings(), testing::ElementsAre(HasSubstr("last line, 5, has 2 of 3")));
}

TEST_F(Table, ErrorMessagesNameCauseAndOption) {
  for (const auto& [text, expected_message] : std::vector<std::pair<std::string_view, std::string>>{
           {"a;b\n1,234;2,345\n3,456;4,567\n", "line 2: '1,234' may have a decimal mark"},
           {"0,1,2,3\n1,5,2,7\n3,1,4,1\n", "--no-header"},
           {"a,b\n1,2\n3\n5,6\n", "line 3 has 1 cell"},
           {"a,b\n1,2\n3,4,9\n5,6\n", "line 3 has 3 cells"},
           {"a,b\n1,2\n3,#DIV/0!\n5,6\n", "line 3, column 'b': '#DIV/0!' is not a number"},
           {"caf\xE9,b\n1,2\n3,4\n", "--encoding windows-1252"},
           {"\xFF\xFEx", "--encoding utf-16"},
           {"PK\3\4\1\2", "save the sheet as CSV"}}) {
    EXPECT_THAT(get_read_error(save_file("x.csv", text)), HasSubstr(expected_message)) << text;
  }
}

TEST_F(Table, OptionsResolveAmbiguousInput) {
  const Path path = save_file("x.csv", "caf\xE9;b\n1,234;2,345\n3,456;4,567\n");
  const auto table = read_recording(path, {.decimal_mark = ',', .encoding = "windows-1252"});
  EXPECT_EQ(table->info().channels[0].name, "café");
  EXPECT_EQ(read_all_values(*table), (Values{{1.234, 3.456}, {2.345, 4.567}}));
}

TEST_F(Table, ReadsTransposedTable) {
  const auto table =
      read_recording(save_file("x.csv", "Fz,1,5,3\nCz,4,2,6.5\n"), {.transpose = true});
  EXPECT_EQ(table->info().channels[1].name, "Cz");
  EXPECT_EQ(read_all_values(*table), (Values{{1, 5, 3}, {4, 2, 6.5}}));
}

TEST_F(Table, InfersRateAndBreaksFromRoundedTimes) {
  std::string text = "Time (s),a,b\n";
  for (int row = 0; row < 3000; ++row) {
    const double time = row / 512.0 + (row >= 1000 ? 1.5 : 0) - (row >= 2000 ? 5 : 0);
    text +=
        std::format("{},{},{}\n", row == 7 ? "" : std::format("{:.3f}", time), row % 7, row % 5);
  }
  const RecordingInfo info = read_recording(save_file("x.csv", text))->info();
  EXPECT_NEAR(info.sampling_rate, 512, 0.2);
  EXPECT_THAT(info.breaks, ElementsAre(1000, 2000));
}

TEST_F(Table, RewriteReplacesOnlyChangedCells) {
  const std::string header = "\xEF\xBB\xBFRun 7\r\n\r\nid;a;b\r\n";
  write_changed_copy(save_file("x.csv", header + "\"x;1\";1,50;2,00\r\ny; 3,5 ;4,10\r\n"), {1},
                     {{1.5, -0.25}}, "y.csv");
  EXPECT_EQ(read_file_bytes("y.csv"), header + "\"x;1\";1,50;2,00\r\ny; -0,25 ;4,10\r\n");
}

TEST_F(Table, EscapesFormulasAndRoundTripsThem) {
  const Path path = save_file("x.csv", "id,=a(),@b\n-x+y,1,-2\n+z,3,4.5\n");
  const Dataset dataset({path});
  Outputs outputs;
  dataset.convert_format({}, temp_directory / "new.csv", outputs);
  outputs.commit();
  write_changed_copy(path, {1}, {{1, 3}}, "copy.csv");
  for (const std::string name : {"new.csv", "copy.csv"}) {
    EXPECT_EQ(read_file_bytes(name), "id,'=a(),'@b\n'-x+y,1,-2\n'+z,3,4.5\n");
    EXPECT_EQ(Dataset({temp_directory / name}).get_channels()[1].name, "=a()");
  }
}

}  // namespace
}  // namespace unmix
