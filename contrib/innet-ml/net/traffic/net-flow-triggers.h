// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FLOW_TRIGGERS_H
#define INNET_NET_FLOW_TRIGGERS_H

#include "ns3/net-flow.h"

#include <map>

namespace ns3::innet
{

/// htsim's triggers: flows that start when others have ended. Flows are numbered from 0.
class FlowTriggers
{
  public:
    /// The ends of a flow that can fire a trigger.
    enum class End : uint8_t
    {
        ACKNOWLEDGED, ///< send_done_trigger
        RECEIVED,     ///< recv_done_trigger
    };

    /// Takes the @p words of a line such as `trigger id 7 barrier count 4`.
    void Declare(const std::vector<std::string>& words);
    /// Takes one of a flow's keys, in lower case. @return whether it is about a trigger
    bool Read(uint32_t flow, const std::string& key, const std::string& value);
    /// Refuses, at its line of @p path, a flow whose trigger is not declared or never starts it.
    void Check(const std::vector<Flow>& flows,
               const std::string& path,
               const std::vector<std::size_t>& lines) const;

    /// @return how many are declared
    std::size_t GetCount() const;
    /// @return whether any flow waits for one
    bool AreUsed() const;
    /// Notes that @p flow has come to its @p end. @return the flows that start now
    std::vector<uint32_t> Fire(uint32_t flow, End end);

  private:
    /// What starts flows.
    struct Trigger
    {
        bool isDeclared = false;     ///< or else only named by flows
        bool isMultishot = false;    ///< whether each firing starts one flow
        uint64_t needed = 1;         ///< if not, the firing that starts them all
        uint64_t fired = 0;          ///< so far
        std::vector<uint32_t> flows; ///< that wait for it, in the file's order
    };

    std::map<uint32_t, Trigger> m_triggers;              ///< by id
    std::map<std::pair<uint32_t, End>, uint32_t> m_ends; ///< the trigger that each fires
    std::map<uint32_t, uint32_t> m_waits;                ///< the trigger of each flow that has one
    std::size_t m_declared = 0;                          ///< see GetCount()
};

} // namespace ns3::innet

#endif // INNET_NET_FLOW_TRIGGERS_H
