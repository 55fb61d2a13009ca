// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_FLOW_TABLE_H
#define INNET_CLASSIFIER_FLOW_TABLE_H

#include "classifier-features.h"

#include <functional>
#include <memory>
#include <unordered_map>

namespace ns3::innet::classifier
{

/// The plain reference for a switch's registers: a table with room for every live flow.
class FlowTable
{
  public:
    /// One flow. Its label and the two flags are for the table's user to set.
    struct Flow
    {
        std::unique_ptr<FlowValues> values; ///< Until the packet after the one that decides
        uint64_t lastNanoseconds = 0;       ///< Of its last packet
        uint16_t packets = 0;               ///< So far, up to one more than the one that decides
        int16_t label = -1;                 ///< Its true class, if that is known
        bool hasCollided = false;           ///< Whether a packet of it found its slot taken
        bool hasVerdict = false;            ///< Whether the switch has classified it
        Picoseconds start = 0;              ///< Of its first packet
    };

    /// @param onEnd hears of each flow once, after it has ended
    explicit FlowTable(const FlowSettings& settings, std::function<void(const Flow&)> onEnd = {});

    /// Counts a packet that arrives at @p now. @return its flow, which lasts until the next call
    Flow& Add(const PacketHeaders& packet, Picoseconds now);

    /// Ends all flows.
    void Finish();

  private:
    /// @return whether @p flow has ended by the time @p nanoseconds
    bool HasEnded(const Flow& flow, uint64_t nanoseconds) const;

    /// Forgets the flows that have ended by then.
    void Sweep(uint64_t nanoseconds);

    uint32_t m_deciding;                                      ///< The number of that packet
    uint32_t m_timeoutTicks;                                  ///< Of an idle flow
    std::function<void(const Flow&)> m_onEnd;                 ///< May be empty
    std::unordered_map<FlowKey, Flow, FlowKey::Hash> m_flows; ///< Live, or not yet swept
    size_t m_sweepAt = 0;                                     ///< So many flows
};

/// @return @p features of @p packet; @p flow has those of its flow, if any are wanted
std::vector<double> ReadFeatures(const Features& features,
                                 const PacketHeaders& packet,
                                 const FlowValues* flow);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_FLOW_TABLE_H
