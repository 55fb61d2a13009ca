// SPDX-License-Identifier: GPL-2.0-only

#ifndef NIC_CONTEXT_H
#define NIC_CONTEXT_H

#include "nic-ring.h"

#include <memory>

namespace ns3::innet
{

class NicChip;
class NicContext;

/// The code of one context.
using NicFirmware = std::function<void(NicContext&)>;

/// A 32-bit word that contexts share through atomic operations.
struct NicWord
{
    NicMemory memory{NicMemory::CLS}; ///< Where it lies.
    uint32_t value{0};                ///< Current as of the reader's last Sync().
};

/// A lock for many readers or one writer, granted in order of arrival.
class NicLock
{
  public:
    /// How it is held.
    enum Mode : uint8_t
    {
        READ,
        WRITE,
    };

    /// A free lock, whose word lies in @p memory.
    explicit NicLock(NicMemory memory = NicMemory::CLS)
        : m_word{memory}
    {
    }

  private:
    friend class NicContext;

    /// Take the lock in @p mode if its holders allow that. @return whether they did
    bool TryTake(Mode mode);

    NicWord m_word;                                     ///< What the atomics touch.
    uint32_t m_holders{0};                              ///< Readers, or the one writer.
    Mode m_mode{READ};                                  ///< Of the holders.
    std::deque<std::pair<NicContext*, Mode>> m_waiters; ///< Longest first.
};

/**
 * One cooperative thread of a NIC core, and all that firmware can do on it.
 *
 * Firmware is plain C++ that keeps its data in plain variables and states what the work costs.
 * Compute, Read, Write, Add, Signal, Wait, Poll and Sleep only queue steps, which the chip later
 * plays access by access, interleaved with those of other contexts. Sync() and the other calls
 * wait for the queue to drain: call one before touching what another context may change.
 *
 * @code
 * nic->Spawn(0, [&](NicContext& self) {
 *     while (true) {
 *         NicMessage request = self.Get(in);
 *         self.Read(NicMemory::IMEM, 64);
 *         self.Compute(200);
 *         self.Put(out, request);
 *         self.Release(in);
 *     }
 * });
 * @endcode
 *
 * A context has a stack of 120 KiB. It is unwound by an exception when the chip is destroyed,
 * so firmware must not swallow unknown exceptions.
 */
class NicContext
{
  public:
    static constexpr uint32_t SIGNALS = 15; ///< Signals that a context has, numbered from 0.

    /// Use NicChip::Spawn.
    NicContext(NicChip& chip, uint32_t core, uint32_t slot, NicFirmware firmware);
    ~NicContext();
    NicContext(const NicContext&) = delete;
    NicContext& operator=(const NicContext&) = delete;

    /// Keep the core for @p cycles. No other context of this core runs meanwhile.
    void Compute(uint32_t cycles)
    {
        m_pending += cycles;
    }

    /// Read @p bytes, a block at a time, yielding the core for each (except from LMEM).
    void Read(NicMemory memory, uint32_t bytes = 4)
    {
        if (bytes <= m_portBytes && memory != NicMemory::LMEM)
        {
            Queue(m_accesses[static_cast<size_t>(memory)]);
            return;
        }
        Transfer(memory, bytes);
    }

    /// Write @p bytes and wait for the acknowledgement; costs as Read does.
    void Write(NicMemory memory, uint32_t bytes = 4)
    {
        Read(memory, bytes);
    }

    /// Add @p amount to @p word atomically, at the moment when the step is played.
    void Add(NicWord& word, uint32_t amount)
    {
        Step& step = Queue(m_accesses[static_cast<size_t>(word.memory)]);
        step.hold = m_atomicHold;
        step.word = &word.value;
        step.value = amount;
    }

    /// Add @p amount to @p word atomically. @return its value before
    uint32_t FetchAdd(NicWord& word, uint32_t amount);

    /// Read @p word until it is at least @p least, sleeping @p pause cycles between reads.
    void Poll(NicWord& word, uint32_t least, uint32_t pause);

    /// Yield the core for @p cycles.
    void Sleep(uint32_t cycles);

    /// Raise signal @p number of @p target. It arrives soonest on this core, then on the next.
    void Signal(NicContext& target, uint32_t number = 0);

    /// Yield until signal @p number is raised, and clear it.
    void Wait(uint32_t number = 0);

    /// Take @p lock, waiting off the core if need be.
    void Lock(NicLock& lock, NicLock::Mode mode);

    /// Give up @p lock.
    void Unlock(NicLock& lock);

    /// @return the next message of @p ring, waiting if there is none. Release its buffer later.
    NicMessage Get(NicRing& ring);

    /// Put @p message into @p ring. @return false if it was dropped
    bool Put(NicRing& ring, NicMessage message);

    /// Return the buffer of one message to the free list of @p ring.
    void Release(NicRing& ring);

    /// Wait until all queued steps have been played. @return the cycle that it then is
    NicCycles Sync();

    /// Sync, and have @p action run as an ordinary simulator event at this moment.
    void Post(std::function<void()> action);

    /// Sync, and show the time since @p start as @p activity in the timeline, if there is one.
    void Trace(const char* activity, NicCycles start);

    /// @return the number of its core among the spare ones
    uint32_t GetCore() const
    {
        return m_core;
    }

    /// @return its position on that core
    uint32_t GetSlot() const
    {
        return m_slot;
    }

  private:
    friend class NicChip;
    friend class NicRing;
    struct Fibre;

    /// Some cycles on the core, and then one event.
    struct Step
    {
        /// The event.
        enum Kind : uint8_t
        {
            ACCESS,  ///< Use a port, add value to *word, and yield for the latency.
            POLL,    ///< An access that repeats until *word is at least value.
            SIGNAL,  ///< Raise signal value of m_target's context.
            WAIT,    ///< Yield until signal value is raised.
            RESUME,  ///< Go back to the firmware.
            OUTSIDE, ///< The same, but not before the rest of the simulation has caught up.
        };

        uint32_t compute; ///< Cycles before the event.
        uint32_t latency; ///< Cycles from the grant of the port until the context is ready.
        uint32_t value;   ///< See Kind.
        uint16_t hold;    ///< Cycles for which the port is busy.
        uint8_t port;     ///< Index among the chip's ports.
        Kind kind;        ///< What happens.
        uint32_t* word;   ///< Never null, which spares the scheduler a branch.
    };

    /// Append a step like @p model, after the computation that is pending.
    Step& Queue(const Step& model)
    {
        Step& step = m_steps.emplace_back(model);
        step.compute += m_pending;
        m_pending = 0;
        return step;
    }

    /// Append a step of @p kind that uses no port.
    Step& Queue(Step::Kind kind, uint32_t value);

    /// Queue the accesses that move @p bytes.
    void Transfer(NicMemory memory, uint32_t bytes);

    /// Leave the firmware until the queued steps, and a last one of @p kind, have been played.
    void Drain(Step::Kind kind);

    /// Leave the firmware, and the core, until something wakes this context.
    void Block();

    /// Run the firmware until it next leaves. Rethrows what it throws.
    void Resume();

    /// Wake this context from Get with @p message.
    void Deliver(NicMessage message);

    NicChip& m_chip;                           ///< Its home.
    uint32_t m_core;                           ///< Among the spare cores.
    uint32_t m_slot;                           ///< On that core.
    uint32_t m_portBytes;                      ///< What a port moves in a cycle.
    uint16_t m_atomicHold;                     ///< Cycles for which an atomic holds a port.
    std::array<Step, NIC_MEMORIES> m_accesses; ///< A one-word access to each level.
    uint32_t m_pending{0};                     ///< Computation not yet part of a step.
    std::vector<Step> m_steps;                 ///< Queued since the firmware last ran.
    std::deque<NicContext*> m_targets;         ///< Of the queued SIGNAL steps.
    std::deque<uint32_t> m_pauses;             ///< Of the queued POLL steps.
    std::array<NicCycles, SIGNALS> m_raised;   ///< When each signal arrives, if it was raised.
    uint32_t m_awaited{SIGNALS};               ///< The signal that it is blocked on, if any.
    bool m_blocked{false};                     ///< It left the firmware to wait, or has ended.
    uint32_t m_scratch{0};                     ///< The word of steps that change none.
    NicMessage m_delivered;                    ///< What Deliver() brought.
    std::unique_ptr<Fibre> m_fibre;            ///< The firmware's stack.
};

} // namespace ns3::innet

#endif // NIC_CONTEXT_H
