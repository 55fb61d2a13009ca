// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-task.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::classifier
{
namespace
{

constexpr size_t DSCP_VALUES = 64;

/// @return the classes that @p word stands for: a name, else a place among @p names, else "all"
std::vector<size_t>
MatchClasses(const std::string& word, const std::vector<std::string>& names)
{
    const auto named = std::find(names.begin(), names.end(), word);
    if (named != names.end())
    {
        return {static_cast<size_t>(named - names.begin())};
    }
    const bool hasNumbers = std::any_of(names.begin(), names.end(), [](const std::string& name) {
        return TryParseReal(name).has_value();
    });
    std::vector<size_t> found;
    for (size_t i = 0; i < names.size(); ++i)
    {
        found.insert(found.end(), word == "all" || (!hasNumbers && word == Concat(i)) ? 1 : 0, i);
    }
    return found;
}

/// Calls @p treat for each class in @p list, with the text after its colon.
template <typename Treat>
void
ForEachListed(const char* flag,
              const std::string& list,
              const std::vector<std::string>& names,
              Treat treat)
{
    for (const std::string& word : SplitList(list, names))
    {
        const bool isWhole = !MatchClasses(word, names).empty() || flag != std::string("--mark");
        const size_t colon = isWhole ? std::string::npos : word.rfind(':');
        const std::vector<size_t> classes = MatchClasses(word.substr(0, colon), names);
        if (classes.empty())
        {
            throw InputError(Concat(flag,
                                    ": ",
                                    Quote(word),
                                    " is none of the model's classes, ",
                                    Quote(Join(names, ", "))));
        }
        for (const size_t index : classes)
        {
            WithContext(flag, [&] {
                treat(index, colon == std::string::npos ? Concat(index) : word.substr(colon + 1));
            });
        }
    }
}

} // namespace

std::vector<Treatment>
ReadTreatments(const Options& options, const Task& task)
{
    const std::vector<std::string>& names = task.classNames;
    std::vector<Treatment> treatments(names.size());
    if (options.mark.empty() && options.report.empty() && options.drop.empty() &&
        !task.features.empty())
    {
        // A controller can take a message for each flow, but not for each packet.
        for (size_t i = 0; i < names.size(); ++i)
        {
            treatments[i].report = task.flows.packets > 0;
            treatments[i].mark = treatments[i].report
                                     ? std::nullopt
                                     : std::optional<uint8_t>(std::min(i, DSCP_VALUES - 1));
        }
    }
    ForEachListed("--mark", options.mark, names, [&](size_t index, const std::string& dscp) {
        treatments[index].mark = ParseUnsigned(dscp, DSCP_VALUES - 1);
    });
    ForEachListed("--drop", options.drop, names, [&](size_t index, const std::string& /* rest */) {
        treatments[index] = {std::nullopt, true};
    });
    ForEachListed(
        "--report",
        options.report,
        names,
        [&](size_t index, const std::string& /* rest */) { treatments[index].report = true; });
    return treatments;
}

} // namespace ns3::innet::classifier
