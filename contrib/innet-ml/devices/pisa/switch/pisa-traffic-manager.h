// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TRAFFIC_MANAGER_H
#define INNET_PISA_TRAFFIC_MANAGER_H

#include "pisa-switch.h"

#include "ns3/pisa-architecture.h"

namespace ns3::innet
{

/// What stands between ingress and egress of a TNA program: a Tofino's ports and priorities.
class PisaSwitch::TrafficManager final : public pisa::EngineHost
{
  public:
    /// Serves @p owner, whose engine holds its program and @p entries.
    TrafficManager(PisaSwitch& owner, const pisa::Entries& entries);

    /// Runs one pass.
    void Receive(const pisa::Arrival& arrival);
    /// Runs egress for a copy that leaves the queue of @p port.
    void Resume(const pisa::HeldPacket& packet, uint32_t port, const pisa::QueueStay& stay);
    /// Makes port @p number ready for a link. @return why it cannot have one, or null
    const char* Connect(uint32_t number);
    /// See PisaSwitch::SetQueuePriority.
    void SetPriority(const pisa::QueuePriority& priority);
    /// @return the priority of @p queue at @p port
    uint32_t GetPriority(uint32_t port, uint32_t queue) const;

  private:
    bool Admit(uint32_t port, pisa::QueueStay& stay) override;
    uint8_t* Allocate(uint32_t size) override;
    void Send(uint32_t port) override;
    void Return(const pisa::Carry& carry) override;
    void Drop(pisa::DropCause cause) override;

    /// @return when a copy that leaves its queue as @p stay says is ready for its port
    Picoseconds ReadyAt(const pisa::QueueStay& stay) const;

    PisaSwitch& m_owner;                           ///< the switch
    const pisa::ArchitectureTraits& m_traits;      ///< of its chip
    std::vector<uint32_t> m_loopbacks;             ///< the ports that the entries made so
    std::vector<pisa::QueuePriority> m_priorities; ///< a later one overrules an earlier one
    Picoseconds m_queuedAt = 0;                    ///< when the present copies reach their queues
};

} // namespace ns3::innet

#endif // INNET_PISA_TRAFFIC_MANAGER_H
