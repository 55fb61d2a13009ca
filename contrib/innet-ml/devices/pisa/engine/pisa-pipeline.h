// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_PIPELINE_H
#define INNET_PISA_PIPELINE_H

#include "pisa-deparser.h"
#include "pisa-store.h"

namespace ns3::innet::pisa
{

/// What Engine keeps behind its interface. Each architecture adds the way that a packet takes.
class Pipeline
{
  public:
    /// Lowers a valid @p source.
    Pipeline(std::shared_ptr<const Program> source, uint32_t pipes);
    virtual ~Pipeline() = default;

    /// See Engine::Receive.
    virtual void Receive(const Arrival& arrival, EngineHost& host) = 0;
    /// See Engine::Hold.
    virtual void Hold(HeldPacket& packet) const = 0;
    /// See Engine::Resume.
    virtual void Resume(const HeldPacket& packet,
                        uint32_t port,
                        const QueueStay& stay,
                        EngineHost& host) = 0;
    /// See Engine::Reads.
    virtual bool Reads(StandardField field) const = 0;
    /// See Engine::PeekField.
    uint64_t Peek(Id field) const;
    /// Lowers the program anew, with trace lines if the machine has a listener.
    void Lower();

    const std::shared_ptr<const Program> program; ///< what runs
    Store store;                                  ///< tables and registers
    Machine machine;                              ///< the pass in progress
    uint32_t maxPasses = DEFAULT_MAX_PASSES;      ///< the loop cut-off
    bool dropsShortPackets = false;               ///< see Engine::DropShortPackets

  protected:
    /// Clones that egress may make for one arriving packet; mirrors to a group could double
    /// forever.
    static constexpr size_t MAX_EGRESS_CLONES = 4096;

    /// Points at the host for the length of one call into the engine.
    class HostScope
    {
      public:
        /// Fills @p slot, which must be empty.
        HostScope(EngineHost*& slot, EngineHost& host)
            : m_slot(slot)
        {
            if (slot)
            {
                Refuse();
            }
            slot = &host;
        }

        ~HostScope()
        {
            m_slot = nullptr;
        }

      private:
        /// Throws std::logic_error.
        [[noreturn]] static void Refuse();

        EngineHost*& m_slot; ///< where the host is kept
    };

    /// Runs the code from @p next to its end; nothing if that is null.
    void Run(const Instruction* next)
    {
        while (next != nullptr)
        {
            next = next->run(next, reinterpret_cast<uint8_t*>(m_slots), machine);
        }
    }

    /// @return the memory
    const uint8_t* Memory() const
    {
        return reinterpret_cast<const uint8_t*>(m_slots);
    }

    /// @return the length of the valid ones of @p headers and the payload
    uint32_t Length(const Deparser& headers) const
    {
        return headers.Measure(Memory()) + (machine.size - machine.cursor);
    }

    /// Writes the valid ones of @p headers and the payload to @p out, just after their Length() was
    /// found to be @p length.
    void Serialise(const Deparser& headers, uint8_t* out, uint32_t length) const
    {
        headers.Write(Memory(), out, length);
        if (const uint32_t payload = machine.size - machine.cursor; payload > 0)
        {
            CopyBytes(out + length - payload, machine.packet + machine.cursor, payload);
        }
    }

    /// Adds what a packet touches to the Footprint; the whole object has @p bytes.
    [[gnu::cold]] void NoteFootprint(size_t bytes) const;
    /// Fills m_carry, but for its metadata. @return false if the packet has had too many passes
    bool StartCarry(uint32_t port, bool isResubmit);

    /// Reports a drop.
    void Drop(DropCause cause)
    {
        if (machine.trace)
        {
            TraceDrop(cause);
        }
        m_host->Drop(cause);
    }

    /// Tells the trace of a drop.
    [[gnu::cold]] void TraceDrop(DropCause cause) const;

    /// @return the pipe that @p port belongs to
    uint32_t PipeOf(uint32_t port) const
    {
        const uint32_t pipe = port / PORTS_PER_PIPE;
        return pipe < store.pipes ? pipe : pipe % store.pipes;
    }

    Layout m_layout;                    ///< where things are
    std::shared_ptr<const Code> m_code; ///< the lowered program, which others may run too
    std::vector<uint64_t> m_memory;     ///< this engine's copy of Code::memory
    Deparser m_deparser;                ///< the headers to send
    uint64_t* m_slots = nullptr;        ///< the memory, by StandardField and ControlSlot
    EngineHost* m_host = nullptr;       ///< during a call
    uint32_t m_passes = 0;              ///< of the present packet, before this one
    Carry m_carry;                      ///< kept for its capacity
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_PIPELINE_H
