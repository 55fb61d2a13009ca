// SPDX-License-Identifier: GPL-2.0-only
// `innet calibrate`: fits a profile's costs to measurements.

#include "calibrate-fit.h"

#include "ns3/calibrate-profile.h"
#include "ns3/cli-comparison.h"
#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-output-folder.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/nstime.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>

using namespace ns3::innet;

namespace
{

/// The command's flags.
struct Options
{
    std::string profile{"nfp-6480"}; ///< What to start from.
    std::string out;                 ///< Where to write the result.
    std::string leaveOut;            ///< Columns, separated by commas.
    bool fit{true};                  ///< Or only compare.
    bool force{false};               ///< Replace the output.
    bool json{false};                ///< For programs.
};

void
PrintHelp(const Flags& flags)
{
    std::cout
        << "Usage: innet calibrate [MEASUREMENTS.csv | NCCL-TESTS-LOG...] [flags]\n\n"
           "Fits the physical costs of a device profile to measurements. With no file, a NIC is\n"
           "fitted to the published timings of OPaL on the NFP-6480. A log of nccl-tests starts "
           "from\n"
           "dgx-a100 if it names that GPU, and else from dgx-h100.\n\n"
        << flags.FormatHelp() << "\nColumns, by the profile's kind:\n";
    for (const Calibration& calibration : Registered<Calibration>::GetAll())
    {
        std::cout << "  " << calibration.kind << ": " << calibration.columns << "\n";
    }
}

const Calibration&
FindCalibration(const std::string& profile)
{
    const Document kind = ParseToml(ReadProfileText(profile), profile).At("kind");
    std::vector<std::string> kinds;
    for (const Calibration& calibration : Registered<Calibration>::GetAll())
    {
        if (calibration.kind == kind.AsText())
        {
            return calibration;
        }
        kinds.push_back(calibration.kind);
    }
    kind.Fail("only these kinds can be calibrated: " + Join(kinds, ", "));
}

/// @return the distinct values of @p column, in order of appearance; at least two
std::vector<std::string>
ListSettings(const FitProblem& problem, const std::string& column)
{
    std::vector<std::string> columns;
    for (const auto& setting : problem.points.front().settings)
    {
        columns.push_back(setting.first);
    }
    std::vector<std::string> values;
    for (const FitPoint& point : problem.points)
    {
        const auto setting = point.settings.find(column);
        if (setting != point.settings.end() &&
            std::find(values.begin(), values.end(), setting->second) == values.end())
        {
            values.push_back(setting->second);
        }
    }
    if (values.size() < 2)
    {
        throw InputError(Concat("--leave-out: the measurements do not vary a setting ",
                                Quote(column),
                                "; theirs are ",
                                Join(columns, ", ")));
    }
    return values;
}

/// Refit without each value of @p column in turn, and compare only what each fit did not see.
Comparison
LeaveOut(const Document& profile, const FitProblem& problem, const std::string& column)
{
    Comparison comparison("Each value of " + column + " left out of the fit in turn");
    for (const std::string& value : ListSettings(problem, column))
    {
        std::vector<bool> used;
        used.reserve(problem.points.size());
        for (const FitPoint& point : problem.points)
        {
            used.push_back(point.settings.count(column) == 0 || point.settings.at(column) != value);
        }
        const FitResult fit = FitProfile(profile, problem, used);
        double errors = 0;
        for (size_t i = 0; i < used.size(); ++i)
        {
            if (!used[i])
            {
                const FitPoint& point = problem.points[i];
                const Comparison::Row row{point.label, point.measured, fit.predicted[i]};
                errors += std::abs(row.GetError());
                comparison.Add(row);
            }
        }
        const auto unseen = std::count(used.begin(), used.end(), false);
        comparison.Note(Concat("without ",
                               column,
                               " = ",
                               value,
                               ", the mean error of its ",
                               unseen,
                               " figures is ",
                               std::round(1000 * errors / static_cast<double>(unseen)) / 10,
                               "%"));
    }
    return comparison.Summarise();
}

std::string
FormatCosts(const Document& profile, const FitProblem& problem, const FitResult& fit)
{
    std::vector<std::vector<std::string>> rows{{"cost", "was", "fitted", "bounds"}};
    for (size_t i = 0; i < fit.values.size(); ++i)
    {
        const FitCost& cost = problem.costs[i];
        rows.push_back({cost.key,
                        GetProfileValue(profile, cost.key).ToText(),
                        fit.values[i].second.ToText(),
                        Concat(cost.low, " to ", cost.high)});
    }
    return "Costs\n" + FormatColumns(rows) + "\n";
}

/// @return the measurements in @p files. @p readers are those with flags, by the kind they serve.
FitProblem
ReadProblem(const Document& profile,
            const Calibration& calibration,
            const std::vector<std::string>& files,
            const Flags& flags,
            const std::map<std::string, FitReader>& readers)
{
    for (const auto& [kind, reader] : readers)
    {
        for (const std::string& flag : reader.flags)
        {
            if (flags.IsGiven(flag) && (kind != calibration.kind || files.empty()))
            {
                throw InputError(Concat("--", flag, " describes measurements of a ", kind) +
                                 ", and there are none");
            }
        }
    }
    if (calibration.declare != nullptr)
    {
        return readers.at(calibration.kind).read(profile, files);
    }
    if (files.size() > 1)
    {
        throw InputError("expected one file of measurements, and got also " + Quote(files[1]));
    }
    return calibration.read(profile, files.empty() ? "" : files.front());
}

void
Calibrate(const Options& options,
          const Document& original,
          const FitProblem& problem,
          const std::string& csvPath)
{
    const Document profile = WithProfileValues(original, problem.given);
    const auto columns =
        options.leaveOut.empty() ? std::vector<std::string>{} : Split(options.leaveOut, ',');
    for (const std::string& column : columns)
    {
        ListSettings(problem, column);
    }
    if ((options.fit || !columns.empty()) && problem.costs.empty())
    {
        throw InputError(options.profile, 0, "has no table [fit] that names the costs to fit");
    }
    if (options.fit && !problem.fit && problem.points.size() < problem.costs.size())
    {
        throw InputError(csvPath,
                         0,
                         Concat(problem.points.size(),
                                " measurements cannot determine ",
                                problem.costs.size(),
                                " costs"));
    }

    const FitResult fit =
        options.fit ? FitProfile(profile, problem, std::vector<bool>(problem.points.size(), true))
                    : FitResult{{}, problem.predict(profile)};
    Comparison all(options.fit ? "The fitted profile" : "The profile as it is");
    for (size_t i = 0; i < problem.points.size(); ++i)
    {
        all.Add(
            {problem.points[i].label, problem.points[i].measured, fit.predicted[i], options.fit});
    }
    for (const std::string& note : problem.notes)
    {
        all.Note(note);
    }
    std::vector<Comparison> comparisons{all.Summarise()};
    for (const std::string& column : columns)
    {
        comparisons.push_back(LeaveOut(profile, problem, column));
    }

    if (!options.out.empty())
    {
        std::vector<Document::Member> values = problem.given;
        values.insert(values.end(), fit.values.begin(), fit.values.end());
        const std::filesystem::path path = options.out;
        OutputFolder folder(path.has_parent_path() ? path.parent_path() : ".", "", options.force);
        folder.Write(path.filename(),
                     RewriteProfile(ReadProfileText(options.profile),
                                    options.profile,
                                    values,
                                    "set by innet calibrate"));
        folder.Commit(path.filename());
    }
    Document costs = Document::Map();
    for (const auto& [key, value] : fit.values)
    {
        costs.Set(key, value);
    }
    PrintSummary(options.json ? Document::Map({{"format", 1},
                                               {"costs", costs},
                                               {"comparisons", DescribeComparisons(comparisons)}})
                                    .ToJson()
                              : (options.fit ? FormatCosts(profile, problem, fit) : "") +
                                    FormatComparisons(comparisons),
                 options.json);
}

int
Main(const std::vector<std::string>& words)
{
    Options options;
    Flags flags;
    flags.AddInput("profile", "The profile to fit: a built-in one, or a file", options.profile);
    flags.Add("out", "File for the fitted profile", options.out);
    flags.Add("force", "Replace that file if it exists", options.force);
    flags.Add("leave-out",
              "Columns whose values are each left out of a fit in turn, and predicted",
              options.leaveOut);
    flags.Add("fit", "Fit the costs; if false, only compare the profile as it is", options.fit);
    flags.Add("json", "Print JSON", options.json);
    std::map<std::string, FitReader> readers;
    for (const Calibration& calibration : Registered<Calibration>::GetAll())
    {
        if (calibration.declare != nullptr)
        {
            readers[calibration.kind] = calibration.declare(flags);
        }
    }
    if (AsksForHelp(words))
    {
        PrintHelp(flags);
        return EXIT_DONE;
    }
    const std::vector<std::string> files = flags.Parse(words);
    for (const std::string& file : files)
    {
        DescribeInput(file, "calibrate takes a CSV file of measurements, or logs of nccl-tests");
    }
    for (const Calibration& calibration : Registered<Calibration>::GetAll())
    {
        // A pipe can be read only once.
        std::error_code missing;
        if (calibration.suggest != nullptr && !files.empty() && !flags.IsGiven("profile") &&
            std::filesystem::is_regular_file(files.front(), missing))
        {
            const std::string suggested = calibration.suggest(ReadTextFile(files.front()));
            options.profile = suggested.empty() ? options.profile : suggested;
        }
    }
    std::error_code unreadable;
    if (!options.force && std::filesystem::exists(options.out, unreadable))
    {
        throw InputError("--out: " + Quote(options.out) + " exists; --force replaces it");
    }
    // Now, and not after minutes of fitting.
    const auto folder = std::filesystem::path(options.out).parent_path();
    if (!folder.empty() && !std::filesystem::is_directory(folder, unreadable))
    {
        throw InputError("--out: there is no folder " + Quote(folder.string()));
    }
    ns3::Time::SetResolution(ns3::Time::PS);
    const Calibration& calibration = FindCalibration(options.profile);
    const Document original = LoadProfile(options.profile, calibration.kind);
    Calibrate(options,
              original,
              ReadProblem(original, calibration, files, flags, readers),
              files.empty() ? "" : files.front());
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Main(TakeLogFlags({argv + 1, argv + argc})); });
}
