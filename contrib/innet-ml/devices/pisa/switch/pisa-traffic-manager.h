// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TRAFFIC_MANAGER_H
#define INNET_PISA_TRAFFIC_MANAGER_H

#include "pisa-switch.h"

#include "ns3/pisa-architecture.h"

#include <deque>

namespace ns3::innet
{

/// A copy that runs egress only once its port is free. So it sees what has arrived behind it, and
/// one that finds no room leaves no mark there.
struct PisaSwitch::Copy
{
    pisa::HeldPacket packet; ///< for the engine
    Frame origin;            ///< holds the times and tags of the frame that arrived
    uint64_t packetNumber;   ///< for the log
};

/// What stands between ingress and egress of a TNA program: a Tofino's queues and their scheduler.
class PisaSwitch::TrafficManager final : public pisa::EngineHost,
                                         public std::enable_shared_from_this<TrafficManager>
{
  public:
    /// Serves @p owner, whose engine holds its program and @p entries.
    TrafficManager(PisaSwitch& owner, const pisa::Entries& entries);

    /// Runs one pass.
    void Receive(const pisa::Arrival& arrival);
    /// Makes port @p number ready for a link. @return why it cannot have one, or null
    const char* Connect(uint32_t number);
    /// See PisaSwitch::SetQueuePriority.
    void SetPriority(const pisa::QueuePriority& priority);

  private:
    /// A copy in its queue.
    struct Waiting
    {
        Copy copy;            ///< the copy
        pisa::QueueStay stay; ///< so far
    };

    /// One queue of a port.
    struct Queue
    {
        std::deque<Waiting> copies;  ///< oldest first
        uint32_t cells = 0;          ///< of the buffer, that they take
        uint32_t depth = UINT32_MAX; ///< the most copies
        uint32_t priority = 0;       ///< the highest is served first
        uint64_t turn = 0;           ///< among equals the lowest is served; it grows by the bytes
    };

    /// A port whose copies wait before egress.
    struct Port
    {
        std::shared_ptr<ClassQueue<bool>> link; ///< paces the port, with an item for each copy
        std::map<uint32_t, Queue> queues;       ///< those that were used, by qid
        std::array<uint64_t, pisa::QUEUE_PRIORITIES> turns{}; ///< by priority: the last one served
    };

    bool Admit(uint32_t port, pisa::QueueStay& stay) override;
    uint8_t* Allocate(uint32_t size) override;
    void Send(uint32_t port) override;
    void Return(const pisa::Carry& carry) override;
    void Drop(pisa::DropCause cause) override;

    /// @return queue @p id of port @p number, both made if new
    Queue& GetQueue(uint32_t number, uint32_t id);
    /// Puts @p waiting into its queue at port @p number, if there is room.
    void Push(uint32_t number, Waiting waiting);
    /// Runs egress for the next copy of port @p number. @return the bytes that it sent
    uint32_t Serve(uint32_t number, Picoseconds now);
    /// @return the cells of the buffer that @p copy takes
    uint32_t CellsOf(const Copy& copy) const;
    /// @return when a copy that leaves its queue as @p stay says is ready for its port
    Picoseconds ReadyAt(const pisa::QueueStay& stay) const;

    PisaSwitch& m_owner;                           ///< the switch
    const pisa::ArchitectureTraits& m_traits;      ///< of its chip
    std::vector<uint32_t> m_loopbacks;             ///< the ports that the entries made so
    std::vector<pisa::QueuePriority> m_priorities; ///< a later one overrules an earlier one
    std::map<uint32_t, Port> m_ports;              ///< those that were used, by number
    Picoseconds m_queuedAt = 0;                    ///< when the present copies reach their queues
};

} // namespace ns3::innet

#endif // INNET_PISA_TRAFFIC_MANAGER_H
