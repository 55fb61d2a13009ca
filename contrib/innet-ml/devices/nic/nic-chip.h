// SPDX-License-Identifier: GPL-2.0-only

#ifndef NIC_CHIP_H
#define NIC_CHIP_H

#include "nic-context.h"

#include <map>

namespace ns3::innet
{

/**
 * The spare cores of a SmartNIC, their memories and their rings, cycle by cycle.
 *
 * A core runs one context at a time, and takes the ready ones in turn. Each island's CLS and
 * CTM, and the bus to IMEM and EMEM, is a port that serves one access at a time.
 *
 * The chip keeps its own clock, since a simulator event for each access would be too slow. It
 * runs ahead of the simulation as far as nothing outside could change the outcome; SmartNic ties
 * the two together.
 */
class NicChip
{
  public:
    static constexpr NicCycles NEVER = NicCycles{1} << 56; ///< Later than any cycle.

    /// How the chip reaches the world outside.
    struct Hooks
    {
        /// Run an action at a cycle that the simulation has not yet passed.
        std::function<void(NicCycles, std::function<void()>)> post;
        /// Record a context's activity from one cycle to another. May be empty.
        std::function<void(const NicContext&, const char*, NicCycles, NicCycles)> trace;
    };

    /// An idle chip.
    NicChip(NicProfile profile, Hooks hooks);

    /// @return its shape and costs
    const NicProfile& GetProfile() const;

    /// @return the number of spare cores; they are numbered island by island
    uint32_t GetCores() const;

    /// @return the spare island that @p core is on
    uint32_t GetIsland(uint32_t core) const;

    /// Start @p firmware at cycle @p start on @p core. @throws FitError if it has no free context
    NicContext& Spawn(uint32_t core, NicFirmware firmware, NicCycles start);

    /// Claim @p bytes of the @p memory that @p core sees. @throws FitError, naming @p what
    void Reserve(NicMemory memory, uint32_t core, uint64_t bytes, const std::string& what);

    /// @return the bytes claimed of the @p memory that @p core sees
    uint64_t GetReserved(NicMemory memory, uint32_t core) const;

    /// @return a new ring, whose buffers are reserved in EMEM
    NicRing& AddRing(uint32_t slots, uint32_t bufferBytes);

    /// Play every step that cannot depend on what happens outside after cycle @p outside.
    void Run(NicCycles outside);

    /// @return the cycle by which Run must be called again, or NEVER
    NicCycles GetDeadline() const;

    /// @return the cycles for which @p core has been running some context
    NicCycles GetBusyCycles(uint32_t core) const;

    /// @return the memory accesses and other steps played so far
    uint64_t GetSteps() const;

    /// From now on, remember the firmware's use of the bus for UseBus.
    void ShareBus();

    /**
     * Move packet data across the bus for @p cycles, from cycle @p start, to which the chip must
     * have run. The firmware's accesses go first. @return the cycle at which it is done
     */
    NicCycles UseBus(NicCycles start, NicCycles cycles);

  private:
    friend class NicContext;
    using Step = NicContext::Step;

    static constexpr uint8_t NO_PORT = 0; ///< A port that nothing holds.
    static constexpr uint8_t BUS = 1;     ///< The port of IMEM and EMEM.

    /// A core that has contexts.
    struct Core
    {
        NicCycles next{NEVER}; ///< When the chosen context reaches its next event.
        NicCycles free{0};     ///< When a context last gave the core up.
        NicCycles busy{0};     ///< Cycles spent on contexts.
        uint32_t last{0};      ///< The slot that last gave it up.
        uint32_t chosen{0};    ///< The slot that has it, or gets it next.
        bool held{false};      ///< The chosen context has played a step and kept the core.
        uint32_t slots{0};     ///< Contexts spawned.
        std::array<NicCycles, NIC_MAX_CONTEXTS> ready{};      ///< When each can run.
        std::array<const Step*, NIC_MAX_CONTEXTS> step{};     ///< What each does next.
        std::array<NicContext*, NIC_MAX_CONTEXTS> contexts{}; ///< By slot.
    };

    /// @return the port through which @p core reaches @p memory
    uint8_t GetPort(NicMemory memory, uint32_t core) const;

    /// @return the cycles that a signal takes between two cores
    uint32_t GetSignalLatency(uint32_t from, uint32_t to) const;

    /// @return which instance of @p memory @p core sees
    std::pair<NicMemory, uint32_t> GetInstance(NicMemory memory, uint32_t core) const;

    /// @return the core whose next event is earliest; there must be one
    Core& GetEarliest();

    /// Queue for the port of @p step at cycle @p now. @return when its context is ready again
    NicCycles Access(const Step& step, NicCycles now);

    /// Play the chosen context's step, which is not a plain access.
    void PlayControl(Core& core, const Step& step);

    /// Take the core from the chosen context at cycle @p now, until cycle @p ready.
    void Yield(Core& core, NicCycles now, NicCycles ready) const;

    /// Let the chosen context keep the core, and go on to step @p next.
    void Keep(Core& core, const Step* next) const;

    /// Pick the context that runs next: the first to be ready, in turn among equals.
    void Choose(Core& core) const;

    /// Make the blocked @p context ready at cycle @p cycle.
    void Wake(const NicContext& context, NicCycles cycle);

    NicProfile m_profile;            ///< Shape and costs.
    Hooks m_hooks;                   ///< The way out.
    std::vector<uint32_t> m_islands; ///< By spare core.
    std::vector<Core> m_cores;       ///< Up to the last that has a context.
    std::vector<NicCycles> m_ports;  ///< When each is next free.
    NicCycles m_now{0};              ///< The cycle of the last control step.
    uint64_t m_played{0};            ///< Steps so far.
    uint32_t m_ringWaiters{0};       ///< Contexts that a message from outside could wake.
    bool m_busShared{false};         ///< Whether m_busUse is kept.
    NicCycles m_packetBusFree{0};    ///< When packet data is next off the bus.
    std::deque<std::pair<NicCycles, NicCycles>> m_busUse;          ///< The firmware's, in order.
    std::map<std::pair<NicMemory, uint32_t>, uint64_t> m_reserved; ///< Bytes by instance.
    std::deque<NicRing> m_rings;       ///< A deque, so that references stay valid.
    std::deque<NicContext> m_contexts; ///< Last, so that firmware unwinds while the rest stands.
};

} // namespace ns3::innet

#endif // NIC_CHIP_H
