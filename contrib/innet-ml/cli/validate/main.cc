// SPDX-License-Identifier: GPL-2.0-only
// `innet validate`: sets the models beside published figures.

#include "ns3/cli-programs.h"
#include "ns3/cli-validation.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"
#include "ns3/nstime.h"

#include <algorithm>
#include <iostream>

using namespace ns3::innet;

namespace
{

void
PrintHelp(const Flags& flags)
{
    std::vector<std::vector<std::string>> rows;
    for (const Validation& validation : Registered<Validation>::GetAll())
    {
        rows.push_back({validation.name, validation.description});
    }
    std::cout
        << "Usage: innet validate [SYSTEM...] [flags]\n\n"
           "Simulates what has been measured on hardware, and prints both with the error. It "
           "exits\n"
           "with 1 if a figure is beyond its tolerance. With no SYSTEM, it takes all of these:\n\n"
        << FormatColumns(rows) << "\n"
        << flags.FormatHelp();
}

/// @return the validations called @p names, or all if there are no names
std::vector<Validation>
Select(const std::vector<std::string>& names)
{
    const std::vector<Validation>& all = Registered<Validation>::GetAll();
    std::vector<std::string> known(all.size());
    std::transform(all.begin(), all.end(), known.begin(), [](const auto& one) { return one.name; });
    std::vector<Validation> selected;
    for (const std::string& name : names.empty() ? known : names)
    {
        const auto found = std::find(known.begin(), known.end(), name);
        if (found == known.end())
        {
            throw InputError(Concat("no system ",
                                    Quote(name),
                                    " among ",
                                    Join(known, ", "),
                                    Suggest(name, known)));
        }
        selected.push_back(all[found - known.begin()]);
    }
    return selected;
}

int
Main(const std::vector<std::string>& words)
{
    bool json = false;
    Flags flags;
    flags.Add("json", "Print JSON", json);
    if (AsksForHelp(words))
    {
        PrintHelp(flags);
        return EXIT_DONE;
    }
    const std::vector<Validation> validations = Select(flags.Parse(words));
    ns3::Time::SetResolution(ns3::Time::PS);
    std::vector<Comparison> all;
    Document systems = Document::Map();
    for (const Validation& validation : validations)
    {
        const std::vector<Comparison> comparisons = validation.run();
        all.insert(all.end(), comparisons.begin(), comparisons.end());
        systems.Set(validation.name, DescribeComparisons(comparisons));
    }
    Comparison::Tally tally;
    for (const Comparison& comparison : all)
    {
        comparison.Count(tally);
    }
    const bool passes = tally.failed == 0;
    const Document listing = Document::Map({{"format", 1},
                                            {"passes", passes},
                                            {"judged", tally.judged},
                                            {"failed", tally.failed},
                                            {"unjudged", tally.unjudged},
                                            {"systems", systems}});
    const std::string verdict = Concat("Judged: ",
                                       tally.judged,
                                       ", and ",
                                       passes ? "all hold" : Concat(tally.failed, " FAIL"));
    PrintSummary(
        json ? listing.ToJson()
             : Concat(FormatComparisons(all), verdict, ". Unjudged: ", tally.unjudged, ".\n"),
        json);
    return passes ? EXIT_DONE : EXIT_CHECK_FAILED;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Main(TakeLogFlags({argv + 1, argv + argc})); });
}
