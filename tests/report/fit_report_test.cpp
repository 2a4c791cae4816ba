#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "core/thread_pool.h"
#include "measures/signals.h"
#include "report/fit/command.h"
#include "report/fit/component_plots.h"
#include "report/fit/component_statistics.h"
#include "report/fit/electrodes.h"
#include "report/fit/spectrum.h"
#include "unmix/report.h"

namespace unmix::report {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Matrix make_uniform_noise(Index n_channels, Index n_samples) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  return Matrix::NullaryExpr(n_channels, n_samples, [&] { return uniform(random); });
}

std::vector<Channel> make_channels(const std::vector<std::string>& names) {
  std::vector<Channel> channels(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) channels[i].name = names[i];
  return channels;
}

/// Returns the polar angle and the azimuth of `label`, in degrees.
std::vector<double> compute_angles(std::string_view label) {
  const auto [x, y, z] = parse_electrode_direction(label).value();
  return {std::acos(z) * 180 / std::numbers::pi, std::atan2(x, y) * 180 / std::numbers::pi};
}

TEST(Electrodes, DirectionsMatchTenTenSystem) {
  const auto match_angles = [](double polar, double azimuth) {
    return ElementsAre(DoubleNear(polar, 2.5), DoubleNear(azimuth, 2.5));
  };
  EXPECT_THAT(compute_angles("Fz"), match_angles(45, 0));
  EXPECT_THAT(compute_angles("EEG Fp1-REF"), match_angles(90, -18));
  EXPECT_THAT(compute_angles("F4"), match_angles(60, 39));
  EXPECT_THAT(compute_angles("Fc5."), match_angles(70, -69));
  EXPECT_THAT(compute_angles("C3.."), match_angles(45, -90));
  EXPECT_THAT(compute_angles("T6"), match_angles(90, 126));
  EXPECT_THAT(compute_angles("PO3"), match_angles(74, -158));
  EXPECT_THAT(compute_angles("O2"), match_angles(90, 162));
  EXPECT_THAT(compute_angles("TP9"), match_angles(112.5, -108));
  for (const char* label : {"", "EEG", "EOG1", "C11", "F0", "T1", "Pzz", "C3x", "A1", "7"}) {
    EXPECT_FALSE(parse_electrode_direction(label)) << label;
  }
}

TEST(Electrodes, RequireReferentialMontage) {
  EXPECT_EQ(
      locate_electrodes(make_channels({"F3-Cz", "F4-Cz", "x", "C3-Cz", "P3-Cz", "O1-Cz"})).size(),
      5);
  EXPECT_TRUE(
      locate_electrodes(make_channels({"Fp1-F7", "F7-T7", "T7-P7", "P7-O1", "Fz-Cz"})).empty());
  EXPECT_TRUE(locate_electrodes(make_channels({"F1", "F2", "F3", "F4", "F5", "F6"})).empty());
}

TEST(Spectra, PreserveTotalPowerAndDoNotCrossBreaks) {
  Matrix signal(1, 6000);
  RecordingInfo info{.sampling_rate = 128};
  for (Index i = 0; i < signal.cols(); ++i) {
    signal(0, i) = 2 * std::sin(2 * std::numbers::pi * 10 * i / 128) + (i / 300 % 2 == 0 ? 100 : 0);
    if (i > 0 && i % 300 == 0) info.breaks.push_back(i);
  }
  ThreadPool thread_pool;
  const Spectra spectra = compute_spectra(
      *array_recording(signal.data(), ArrayLayout::planar(ValueType::float64, 6000, 1), info),
      thread_pool);
  Index peak = 0;
  spectra.power.row(0).maxCoeff(&peak);
  EXPECT_EQ(spectra.frequencies[peak], 10);
  EXPECT_NEAR(spectra.power.sum() * spectra.frequencies[0], 2, 0.01);
}

TEST(ComponentStatistics, PreservesIsolatedPeakAndSkipsGaps) {
  Matrix signals = make_uniform_noise(2, 96000);
  signals(1, 50001) = -9;
  signals(1, 70000) = signals(0, 8725) = signals(0, 8730) = 1000;
  // The gaps are unsorted and nested, and one crosses a block boundary.
  const std::vector<Range> gaps{{70000, 70001}, {8700, 8740}, {8710, 8712}};
  ThreadPool thread_pool;
  const ComponentStatistics statistics =
      compute_component_statistics(*mask_ranges(as_recording(signals), gaps), 100, thread_pool);
  EXPECT_EQ(statistics.minima(1, 50001 * statistics.minima.cols() / 96000), -9);
  EXPECT_LT(statistics.maxima.maxCoeff(), 1);
  EXPECT_EQ(statistics.peaks[1].values.at(50001 - statistics.peaks[1].first), -9);
  EXPECT_LT(statistics.sample.cols(), 96000);
  EXPECT_TRUE(statistics.sample.allFinite());
}

TEST(Command, QuotesShellMetacharacters) {
  const CommandTemplate command = make_command_template(
      CleanCommand{"out/model.json", {"it's $x.edf", "-é.edf"}, {"--delimiter", ";"}, "a\n\xff"});
  EXPECT_EQ(command.prefix,
            R"(unmix clean out/model.json 'it'\''s $x.edf' './-é.edf' --delimiter ';' --remove )");
  EXPECT_EQ(command.suffix, R"( -o $'a\012\377')");
}

TEST(FitReport, IsIndependentOfThreadCountAndBoundedInSize) {
  const Matrix signals = make_uniform_noise(3, 400000);
  const Matrix prefix = signals.leftCols(20000);
  const Result result = fit(*as_recording(prefix), {.method = Method::picard_o});
  const auto render_report = [&](const Matrix& data, int n_threads) {
    return fit_report(result, as_recording(data), {.execution = {.n_threads = n_threads}});
  };
  EXPECT_TRUE(render_report(prefix, 1) == render_report(prefix, 3));
  EXPECT_LT(render_report(signals, 0).size(), render_report(prefix, 0).size() * 21 / 20);
}

TEST(FitReport, DecimatesWeightsAndPreservesMaximum) {
  const auto render_bars = [](Index n_channels) {
    Vector weights = 0.01 * make_uniform_noise(n_channels, 1);
    weights[101] = -1;
    return render_weights_plot(weights, {}).markup;
  };
  EXPECT_LT(render_bars(4000).size(), 2 * render_bars(150).size());
  EXPECT_THAT(render_bars(4000), testing::ContainsRegex("v-5[0-9][0-9]h")) << "no bar reaches -1";
}

TEST(FitReport, RendersCustomMarksFiguresAndSections) {
  const Matrix signals = make_uniform_noise(2, 500);
  const RecordingPtr recording = as_recording(signals);
  const Result result = fit(*recording);
  ReportOptions options{.marks = {{1, "mains hum"}},
                        .figures = {{"slope", Vector{{0.25, 7}}}},
                        .sections = {{"Protocol", {"<p>Eyes closed</p>"}}}};
  const std::string page = fit_report(result, recording, options);
  EXPECT_THAT(page.substr(page.find(R"(id="IC1")")),
              testing::AllOf(HasSubstr("slope <b>7.00</b>"), HasSubstr("<mark>mains hum</mark>")));
  EXPECT_THAT(page, HasSubstr("<h2>Protocol</h2>\n<p>Eyes closed</p>"));
  options.figures[0].values.resize(3);
  EXPECT_THROW(fit_report(result, recording, options), OptionError);
}

TEST(FitReport, HandlesSmallInputsAndMissingValues) {
  for (const auto& [n_channels, n_samples] :
       {std::pair{1, 2}, {2, 3}, {5, 4}, {2, 40}, {3, 3000}}) {
    Matrix signals = make_uniform_noise(n_channels, n_samples);
    if (n_samples > 10) signals.middleCols(5, n_samples / 10).setConstant(NAN);
    const RecordingPtr recording = as_recording(signals);
    const std::string page =
        fit_report(fit(*recording, {.preparation = {.skip_missing = true}}), recording);
    EXPECT_THAT(page, HasSubstr(R"(id="IC0")"));
    EXPECT_THAT(page, Not(testing::ContainsRegex("[ >](-?nan|-?inf)[ \"<%]"))) << n_samples;
  }
}

TEST(Demo, OnlyUnconstrainedMethodsGoBelowOrthogonalErrorBound) {
  const Demo demo = run_demo();
  ASSERT_EQ(demo.scores.size(), 5);
  EXPECT_LT(demo.scores[0].amari_error, 0.01);
  for (const DemoScore& score : demo.scores) EXPECT_GT(score.correlation, 0.99) << score.method;
  EXPECT_NEAR(demo.scores[3].amari_error, 0.043, 0.002) << demo.scores[3].method;
}

}  // namespace
}  // namespace unmix::report
