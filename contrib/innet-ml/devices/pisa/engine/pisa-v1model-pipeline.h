// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_V1MODEL_PIPELINE_H
#define INNET_PISA_V1MODEL_PIPELINE_H

#include "pisa-pipeline.h"

namespace ns3::innet::pisa
{

/// The way of a packet through v1model's architecture, as BMv2's simple_switch has it.
class V1modelPipeline final : public Pipeline
{
  public:
    using Pipeline::Pipeline;

    void Receive(const Arrival& arrival, EngineHost& host) override;
    void Hold(HeldPacket& packet) const override;
    void Resume(const HeldPacket& packet,
                uint32_t port,
                const QueueStay& stay,
                EngineHost& host) override;
    bool Reads(StandardField field) const override;

  private:
    using State = std::vector<uint64_t>; ///< A copy of a packet's metadata and headers.

    /// Runs the parser from the packet's first byte.
    void Parse();
    /// Runs parser and ingress. @return whether the packet goes on, and is not resubmitted
    bool Ingress();
    /// Mirrors the packet as it arrived.
    void CloneFromIngress();
    /// Sends the present state to a mirror session.
    void Mirror(uint64_t session);
    /// Enqueues a copy for each replica of @p group.
    void Multicast(uint64_t group);
    /// The loop of Multicast(), for code with Code::egressWrites and a packet that is not too long.
    void MulticastAlike(uint64_t group);
    /// Offers the present state to the queue of @p port.
    void Enqueue(uint32_t port);
    /// Runs egress and sends the packet on.
    void Egress(uint32_t port, const QueueStay& stay);
    /// Runs the program's egress control.
    void RunEgress(uint32_t port, const QueueStay& stay);
    /// Fills in what egress can know of its queue.
    void NoteStay(const QueueStay& stay);
    /// Notes a mirror of the packet as egress left it, for DrainClones().
    void CloneFromEgress();
    /// Enqueues the clones that egress made, and theirs.
    void DrainClones();
    /// Hands a deparsed packet back to the host, for another pass.
    void SendBack(uint32_t port);
    /// Fills m_carry, with keep list @p keeps if not 0. @return false if the packet is cut off
    bool PrepareCarry(uint32_t port, uint64_t keeps, InstanceType type);
    /// Writes the packet into the host's memory. @return whether it is short enough
    bool Deparse();
    /// Deparse(), for a packet that has just been measured at @p length and is to go whole.
    void DeparseWhole(uint32_t length);
    /// Sets the metadata in @p to to zero, but for a keep list's fields, which come from @p from.
    void Keep(uint64_t list, const uint64_t* from, uint64_t* to, InstanceType type) const;
    /// Appends the present state, with the parser's cursor and the pass count, to @p state.
    void Save(State& state) const;
    /// Makes what Save() wrote the present state.
    void Restore(const uint64_t* state);

    /// @return the words that Save() writes
    size_t SavedWords() const
    {
        return m_layout.stateBytes / 8 + 2;
    }

    uint32_t m_arrivalPort = 0;         ///< of the present packet
    State m_original;                   ///< the packet, while its clone is served
    State m_replicated;                 ///< what each multicast copy starts from
    State m_clones;                     ///< from egress: a session and a state each
    std::vector<uint8_t> m_untruncated; ///< a packet that is to be cut
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_V1MODEL_PIPELINE_H
