// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-options.h"

#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

namespace ns3::innet::classifier
{

std::vector<std::string>
SplitList(const std::string& list)
{
    std::vector<std::string> items;
    for (const std::string& item : Split(list, list.find(',') == std::string::npos ? '+' : ','))
    {
        items.insert(items.end(), Trim(item).empty() ? 0 : 1, std::string(Trim(item)));
    }
    return items;
}

void
Options::AddFlags(Flags& flags)
{
    flags.AddInput("model", "A trained classifier, as ONNX or XGBoost's JSON", model);
    flags.Add("features",
              "The model's inputs in order, such as ttl,flow_bytes; else those of features.csv",
              features);
    flags.Add("classes", "Names for the model's classes, in order", classes);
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
