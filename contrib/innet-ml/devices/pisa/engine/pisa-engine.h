// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ENGINE_H
#define INNET_PISA_ENGINE_H

/**
 * @file
 * Executes a switch program bit for bit. The engine has no clock, links or queues: its host, such
 * as PisaSwitch, supplies those. Alone, it answers one packet at a time:
 *
 * @code
 * Engine engine(program);
 * engine.Load(entries);
 * for (const Departure& out : engine.Process(bytes, 1)) ...
 * Value seen = engine.ReadRegister("packets", 1);
 * @endcode
 */

#include "ns3/innet-quantity.h"
#include "ns3/pisa-program.h"

#include <memory>

namespace ns3::innet::pisa
{

/// Why a switch discarded a packet, or one copy of it.
enum class DropCause : uint8_t
{
    INGRESS,       ///< the program said so in ingress
    EGRESS,        ///< the program said so in egress
    NO_GROUP,      ///< its multicast group is empty or not defined
    NO_PORT,       ///< its port is not connected
    BUFFER,        ///< there was no room to queue it
    RECIRCULATION, ///< it went through the pipeline too many times
    HOP_LIMIT,     ///< it crossed too many links: a forwarding loop
    TOO_LONG,      ///< it grew beyond MAX_PACKET_BYTES
    PARSER         ///< a Tofino's ingress parser failed
};

constexpr size_t DROP_CAUSES = 9;             ///< The number of DropCause values.
constexpr uint32_t MAX_PACKET_BYTES = 131072; ///< The longest packet that is sent.
constexpr uint32_t DEFAULT_MAX_PASSES = 256;  ///< See Engine::SetMaxPasses.

/// @return the name of @p cause in metrics: "no_port"
const char* ToString(DropCause cause);

/// What goes with a packet from egress back to ingress.
struct Carry
{
    uint32_t port = DROP_PORT;      ///< its loopback port, or DROP_PORT after a RECIRCULATE
    uint32_t pipe = 0;              ///< the pipe that it returns to
    uint32_t passes = 0;            ///< so far
    std::vector<uint64_t> metadata; ///< what a RECIRCULATE or RESUBMIT keeps; opaque
    bool isResubmit = false; ///< it turns back before the queue, and `port` is where it arrived
};

/// A packet for ingress.
struct Arrival
{
    const uint8_t* bytes = nullptr; ///< from the destination address on
    uint32_t size = 0;              ///< without the FCS
    uint32_t port = 0;              ///< below DROP_PORT
    Picoseconds now = 0;            ///< for timestamps and meters
    const Carry* carry = nullptr;   ///< if it comes back from egress
};

/// A copy's stay in its queue, as egress sees it. In TNA, depths count the buffer's cells.
struct QueueStay
{
    Picoseconds enqueued = 0;    ///< when it entered
    Picoseconds dequeued = 0;    ///< when it left
    uint32_t enqueueDepth = 0;   ///< packets ahead of it when it entered
    uint32_t dequeueDepth = 0;   ///< packets behind it when it left
    uint32_t queue = 0;          ///< TNA, from the engine: its qid
    bool bypassesEgress = false; ///< TNA, from the engine: whether it skips the egress stages
};

/// A copy between ingress and egress, for a host that runs egress later.
struct HeldPacket
{
    std::vector<uint8_t> bytes;  ///< as it arrived
    std::vector<uint64_t> state; ///< opaque
    uint32_t size = 0;           ///< its length if it were deparsed now
    uint32_t priority = 0;       ///< its standard_metadata.priority, or its qid
};

/// What surrounds an engine. It must not pass the engine another packet from within these calls.
class EngineHost
{
  public:
    virtual ~EngineHost() = default;

    /**
     * Offers a copy to the queue of @p port.
     * @return true to run egress at once, with @p stay; false if it was dropped, or taken by
     *         Engine::Hold
     */
    virtual bool Admit(uint32_t port, QueueStay& stay) = 0;
    /// @return room for the @p size bytes of a packet; Send() or Return() follows
    virtual uint8_t* Allocate(uint32_t size) = 0;

    /**
     * May stand in for Allocate(), if the host has a cheaper way to the payload than a copy.
     * @param size the bytes of new headers
     * @param payloadOffset where, in the packet as it arrived, the bytes that follow them begin
     * @return room for the headers alone; or null, and Allocate() is called
     */
    virtual uint8_t* AllocateHeaders([[maybe_unused]] uint32_t size,
                                     [[maybe_unused]] uint32_t payloadOffset)
    {
        return nullptr;
    }

    /// The allocated packet is complete, and leaves by @p port.
    virtual void Send(uint32_t port) = 0;
    /// The allocated packet is complete, and must arrive again with @p carry.
    virtual void Return(const Carry& carry) = 0;
    /// A packet or copy is gone.
    virtual void Drop(DropCause cause) = 0;
};

/// A call from the program to its device.
struct ExternCall
{
    const uint64_t* args;  ///< one for each input; for a wider one several, the lowest first
    uint64_t* results;     ///< one for each output, zero to begin with
    const uint8_t* packet; ///< the packet as it arrived
    uint32_t size;         ///< its length
    Picoseconds now;       ///< the time of this pass
    uint32_t pipe = 0;     ///< where it runs
};

/// A packet that left, from Engine::Process.
struct Departure
{
    uint32_t port = 0;          ///< where
    std::vector<uint8_t> bytes; ///< what
};

/// One cell of a counter.
struct CounterValue
{
    uint64_t packets = 0; ///< how many
    uint64_t bytes = 0;   ///< their length on arrival; with the FCS only in TNA
};

/// Which of the values at one index of a register is meant.
struct RegisterPart
{
    uint32_t pipe = 0; ///< whose copy of the register
    uint32_t lane = 0; ///< which lane
    bool high = false; ///< the high half of a pair
};

class Pipeline;

/// A running program with its tables and registers. Control-plane mistakes throw InputError.
class Engine
{
  public:
    /// Validates and lowers @p program, for 1 to 4 @p pipes. A TNA program always has 4.
    explicit Engine(std::shared_ptr<const Program> program, uint32_t pipes = 1);
    /// Likewise, with a copy of its own.
    explicit Engine(Program program, uint32_t pipes = 1);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// @name Packets
    /// @{

    /// Runs parser and ingress, and egress for each copy that @p host admits.
    void Receive(const Arrival& arrival, EngineHost& host);
    /// From within EngineHost::Admit, takes the copy that is offered.
    void Hold(HeldPacket& packet) const;
    /// Runs egress for a copy that was held.
    void Resume(const HeldPacket& packet, uint32_t port, const QueueStay& stay, EngineHost& host);
    /// Takes one packet through all its passes, with no queues. @return what leaves, in order
    std::vector<Departure> Process(const std::vector<uint8_t>& bytes,
                                   uint32_t port,
                                   Picoseconds now = 0);
    /// @}

    /// @name The control plane, usable between any two packets
    /// @{

    /// Adds all of @p entries.
    void Load(const Entries& entries);
    /// Adds an entry that is new. @return its handle, its index in direct counters and meters
    uint32_t AddEntry(const TableEntry& entry);
    /// Adds an entry, or replaces the action of the one with its matches and priority.
    uint32_t SetEntry(const TableEntry& entry);
    /// Deletes the entry with the matches and priority of @p entry. @return whether there was one
    bool DeleteEntry(const TableEntry& entry);
    /// Sets what a table does on a miss; @p entry has no matches.
    void SetDefault(const TableEntry& entry);
    /// @return how many entries @p table has
    uint32_t CountEntries(const std::string& table) const;
    /// @return the handle of the entry with the matches and priority of @p entry, if there is one
    std::optional<uint32_t> FindEntry(const TableEntry& entry) const;
    /// @return when an entry of a table with Table::idleTimeout was last hit, if it ever was
    std::optional<Picoseconds> GetLastHit(const std::string& table, uint32_t handle) const;
    /// Adds or replaces a member of an action profile.
    void SetMember(const ProfileMember& member);
    /// Adds or replaces a group of a selector.
    void SetGroup(const ProfileGroup& group);
    /// Deletes a member, which no group may have. An entry that still names it runs no action.
    void DeleteMember(const std::string& profile, uint32_t id);
    /// Deletes a group. An entry that still names it runs no action.
    void DeleteGroup(const std::string& profile, uint32_t id);
    /// Adds or replaces a multicast group.
    void SetMulticastGroup(const MulticastGroup& group);
    /// Adds or replaces a mirror session.
    void SetMirrorSession(const MirrorSession& session);
    /// Deletes a mirror session, if there is one.
    void DeleteMirrorSession(uint32_t id);
    /// Adds or replaces the ports of a level2_exclusion_id.
    void SetExclusion(const PortExclusion& exclusion);
    /// Sets where copy_to_cpu sends. Until then, such a copy is dropped for want of a port.
    void SetCpuPort(uint32_t port);
    /// Sets the rates of a meter, and fills its buckets.
    void SetMeterRates(const MeterRates& rates);
    /// Adds to a parser value set.
    void AddToValueSet(const ValueSetMember& member);
    /// Takes a value out of a parser value set, if it is there.
    void RemoveFromValueSet(const ValueSetMember& member);
    /// Makes what is sent to @p port come back in by it, as a Tofino's recirculation ports do.
    void AddLoopbackPort(uint32_t port);
    /// Makes @p port an ordinary one.
    void RemoveLoopbackPort(uint32_t port);
    /// @return whether @p port is a loopback port
    bool IsLoopbackPort(uint32_t port) const;
    /// @return the bits of one value of a register
    Value ReadRegister(const std::string& name, uint32_t index, RegisterPart part = {}) const;
    /// Writes one value of a register.
    void WriteRegister(const RegisterValue& value);
    /// Sets a register to its initial value, in every pipe.
    void ResetRegister(const std::string& name);
    /// Sets a RegisterParam.
    void SetRegisterParam(const ParamValue& value);
    /// @return the bits of a RegisterParam
    Value ReadRegisterParam(const std::string& name) const;
    /// Sets a cell of a counter.
    void WriteCounter(const std::string& name, uint32_t index, const CounterValue& value);
    /// @return a scalar metadata field of at most 64 bits, as the last ingress or egress left it
    uint64_t PeekField(Id field) const;
    /// @return a cell of a counter, summed over the pipes
    CounterValue ReadCounter(const std::string& name, uint32_t index) const;
    /// @}

    /// @name Set-up
    /// @{

    /// Provides the extern or digest called @p name.
    void BindExtern(const std::string& name, std::function<void(const ExternCall&)> function);
    /// Throws InputError, naming it, if the program has an extern that is not bound.
    void RequireExterns() const;
    /// Replaces the source of Op::RANDOM, by default a fixed sequence, with uniform(low, high).
    void SetRandom(std::function<uint32_t(uint32_t, uint32_t)> uniform);
    /// Drops a packet that is resubmitted, recirculated or cloned in egress more often than this.
    void SetMaxPasses(uint32_t passes);
    /// As a Tofino would, drops a v1model packet that ends inside a header or overflows a stack.
    void DropShortPackets();
    /// Tells @p listener each step of each packet, a line at a time; an empty one ends that.
    void SetTrace(std::function<void(const std::string&)> listener);
    /// @return the program
    const std::shared_ptr<const Program>& GetProgram() const;
    /// @return the number of pipes
    uint32_t GetPipes() const;
    /// @return whether the program ever reads @p field or TNA's like of it; hosts skip the rest
    bool Reads(StandardField field) const;
    /// @}

  private:
    std::unique_ptr<Pipeline> m_pipeline; ///< all of the state
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ENGINE_H
