// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_PIPELINE_H
#define INNET_PISA_PIPELINE_H

#include "pisa-layout.h"
#include "pisa-store.h"

namespace ns3::innet::pisa
{

/// The way of a packet through v1model's architecture: what Engine keeps behind its interface.
class Pipeline
{
  public:
    /// Lowers a valid @p source.
    Pipeline(std::shared_ptr<const Program> source, uint32_t pipes);

    /// See Engine::Receive.
    void Receive(const Arrival& arrival, EngineHost& host);
    /// See Engine::Hold.
    void Hold(HeldPacket& packet) const;
    /// See Engine::Resume.
    void Resume(const HeldPacket& packet, uint32_t port, const QueueStay& stay, EngineHost& host);
    /// Lowers the program anew, with trace lines if the machine has a listener.
    void Lower();
    /// See Engine::Reads.
    bool Reads(StandardField field) const;

    const std::shared_ptr<const Program> program; ///< what runs
    Store store;                                  ///< tables and registers
    Machine machine;                              ///< the pass in progress
    uint32_t maxPasses = DEFAULT_MAX_PASSES;      ///< the loop cut-off

  private:
    using State = std::vector<uint64_t>; ///< A copy of a packet's metadata and headers.

    /// Runs the parser from the packet's first byte.
    void Parse();
    /// Runs the code from @p start to its end.
    void Run(size_t start);
    /// Runs parser and ingress. @return whether the packet goes on, and is not resubmitted
    bool Ingress();
    /// Mirrors the packet as it arrived.
    void CloneFromIngress();
    /// Sends the present state to a mirror session.
    void Mirror(uint64_t session);
    /// Enqueues a copy for each replica of @p group.
    void Multicast(uint64_t group);
    /// Offers the present state to the queue of @p port.
    void Enqueue(uint32_t port);
    /// Runs egress and sends the packet on.
    void Egress(uint32_t port, const QueueStay& stay);
    /// Notes a mirror of the packet as egress left it, for DrainClones().
    void CloneFromEgress();
    /// Enqueues the clones that egress made, and theirs.
    void DrainClones();
    /// Hands a deparsed packet back to the host, for another pass.
    void SendBack(uint32_t port);
    /// Fills m_carry, with keep list @p keeps if not 0. @return false if the packet is cut off
    bool PrepareCarry(uint32_t port, uint64_t keeps, InstanceType type);
    /// @return the length of the valid headers and the payload
    uint32_t Length() const;
    /// Writes the packet into the host's memory. @return whether it is short enough
    bool Deparse();
    /// Writes the valid headers and the payload to @p out.
    void Serialise(uint8_t* out) const;
    /// Sets the metadata in @p to to zero, but for a keep list's fields, which come from @p from.
    void Keep(uint64_t list, const uint64_t* from, uint64_t* to, InstanceType type) const;
    /// Appends the present state, with the parser's cursor and the pass count, to @p state.
    void Save(State& state) const;
    /// Makes what Save() wrote the present state.
    void Restore(const uint64_t* state);
    /// Reports a drop.
    void Drop(DropCause cause);

    /// @return the words that Save() writes
    size_t SavedWords() const
    {
        return m_layout.stateBytes / 8 + 2;
    }

    /// @return the pipe that @p port belongs to
    uint32_t PipeOf(uint32_t port) const
    {
        return store.pipes == 1 ? 0 : port / PORTS_PER_PIPE % store.pipes;
    }

    Layout m_layout;                             ///< where things are
    Code m_code;                                 ///< the lowered program
    std::vector<Layout::HeaderPlace> m_deparser; ///< the headers to send
    uint64_t* m_slots = nullptr;                 ///< the memory, by StandardField and ControlSlot
    EngineHost* m_host = nullptr;                ///< during a call
    uint32_t m_passes = 0;                       ///< of the present packet, before this one
    uint32_t m_arrivalPort = 0;                  ///< of the present packet
    State m_original;                            ///< the packet, while its clone is served
    State m_replicated;                          ///< what each multicast copy starts from
    State m_clones;                              ///< from egress: a session and a state each
    std::vector<uint8_t> m_untruncated;          ///< a packet that is to be cut
    Carry m_carry;                               ///< kept for its capacity
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_PIPELINE_H
