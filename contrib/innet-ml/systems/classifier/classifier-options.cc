// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-options.h"

#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::classifier
{
namespace
{

/// @return the length of the longest of the @p known names with which an item of @p rest begins
size_t
MeasureKnown(std::string_view rest, const std::vector<std::string>& known)
{
    size_t longest = 0;
    for (const std::string& name : known)
    {
        if (StartsWith(rest, name) && Trim(rest.substr(name.size())).find_first_not_of(",+:") != 0)
        {
            longest = std::max(longest, name.size());
        }
    }
    return longest;
}

/// @return the items of @p list between each @p separator, empty ones too
std::vector<std::string>
SplitAt(char separator, std::string_view list, const std::vector<std::string>& known)
{
    std::vector<std::string> items(1);
    while (!list.empty())
    {
        const size_t name = Trim(items.back()).empty() ? MeasureKnown(list, known) : 0;
        const bool escapes = name == 0 && (StartsWith(list, "\\,") || StartsWith(list, "\\+"));
        list.remove_prefix(escapes ? 1 : 0);
        const std::string_view taken = list.substr(0, std::max<size_t>(name, 1));
        if (name == 0 && !escapes && list[0] == separator)
        {
            items.emplace_back();
        }
        else
        {
            items.back() += taken;
        }
        list.remove_prefix(taken.size());
    }
    return items;
}

} // namespace

std::vector<std::string>
SplitList(const std::string& list, const std::vector<std::string>& known)
{
    const bool hasCommas = SplitAt(',', list, known).size() > 1;
    std::vector<std::string> items;
    for (const std::string& item : SplitAt(hasCommas ? ',' : '+', list, known))
    {
        items.insert(items.end(), Trim(item).empty() ? 0 : 1, std::string(Trim(item)));
    }
    return items;
}

void
Options::AddFlags(Flags& flags)
{
    flags.AddInput("model", "A trained classifier: ONNX, XGBoost's JSON or LightGBM's text", model);
    flags.Add("features",
              "The model's inputs in order, such as ttl,flow_bytes; else those of features.csv",
              features);
    flags.Add("classes", "Names for the model's classes, in order", classes);
    flags.Add("missing", "What stood for a missing value in training: nan, 0 or another", missing);
    flags.Add("score-bits", "Width of a sum of scores: 16 or 32", scoreBits).Range(16, 32);
    flags.Add("mark", "Classes whose packets get a DSCP, as CLASS or CLASS:DSCP, or all", mark);
    flags.Add("drop", "Classes whose packets are dropped, or all", drop);
    flags.Add("report", "Classes that the controller hears of, or all", report);
    flags
        .Add("flow-packets",
             "A flow is classified at this packet; 4 if there are flow features",
             flowPackets)
        .Range(1, 254);
    flags.Add("flow-slots", "Flows that the registers hold, a power of two", flowSlots)
        .Range(2, 1 << 24);
    flags.AddDuration("flow-timeout", "A flow that is idle for so long loses its slot", flowTimeout)
        .Range(MILLISECOND, 3600.0 * SECOND);
    flags.AddInput("replay",
                   "A capture to send through the switch; with no model, for features.csv",
                   replay);
    flags.AddInput("labels",
                   "CSV file with a label for each flow or packet of the capture",
                   labels);
    flags.Add("label-column", "Its column of labels, if that is not called label", labelColumn);
    flags.Add("default-label", "The label of what that file leaves out or empty", defaultLabel);
}

} // namespace ns3::innet::classifier
