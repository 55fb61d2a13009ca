// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_OPTIONS_H
#define INNET_CLASSIFIER_OPTIONS_H

#include "ns3/innet-quantity.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{
class Flags;
} // namespace ns3::innet

namespace ns3::innet::classifier
{

/// What a user asks of a classifying switch. Lists have , or + between their items.
struct Options
{
    std::string model;    ///< A trained model's file; if empty, the switch only computes features
    std::string features; ///< The model's inputs, in order
    std::string classes;  ///< Names for its classes, in order
    std::string missing;  ///< The number, or "nan", that stood for a missing value in training
    std::optional<uint32_t> scoreBits; ///< Of a sum; if not set, as the model and the target allow
    std::string mark;                  ///< Classes, each with an optional ":DSCP", or "all"
    std::string drop;                  ///< Classes, or "all"
    std::string report;                ///< Likewise
    std::optional<uint32_t> flowPackets;   ///< If not set: 4 with flow features, and else no flows
    uint32_t flowSlots = 32768;            ///< A power of two
    Picoseconds flowTimeout = 15 * SECOND; ///< NetFlow's default for an idle flow
    std::string replay;                    ///< A capture
    std::string labels;                    ///< A table of its flows or packets
    std::string labelColumn;               ///< If empty, it is found by its name
    std::string defaultLabel;              ///< Of what that table leaves out

    std::string samples;           ///< A CSV file
    std::string calibration;       ///< The one that says where sums must be fine, if not that
    std::string target = "tofino"; ///< A profile
    uint64_t seed = 1;             ///< Of random samples
    bool willRun = true;           ///< Whether packets will be sent, or only the design is wanted

    /// Declares a flag for each member above the samples.
    void AddFlags(Flags& flags);
};

/**
 * @return the items between the commas of @p list; if it has none, as in a sweep, between its
 * pluses. Neither parts one of the @p known names, which a colon may follow, nor does one after a
 * backslash.
 */
std::vector<std::string> SplitList(const std::string& list,
                                   const std::vector<std::string>& known = {});

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_OPTIONS_H
