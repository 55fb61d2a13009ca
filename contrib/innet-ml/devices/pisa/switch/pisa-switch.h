// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_SWITCH_H
#define INNET_PISA_SWITCH_H

#include "ns3/data-rate.h"
#include "ns3/net-class-settings.h"
#include "ns3/net-port.h"
#include "ns3/nstime.h"
#include "ns3/object.h"
#include "ns3/pisa-engine.h"
#include "ns3/traced-callback.h"

#include <array>
#include <map>
#include <optional>

namespace ns3
{
class UniformRandomVariable;
}

namespace ns3::innet
{

class BufferAccounts;

/// What a program costs on a chip, and what the chip offers. PisaHelper takes it from the
/// allocator.
struct PisaChip
{
    uint32_t pipes = 1;                      ///< each with registers of its own
    Picoseconds ingressLatency = 0;          ///< from the last bit in to the queue
    Picoseconds egressLatency = 0;           ///< from the queue to the first bit out
    uint64_t bufferBytes = 32U << 20;        ///< shared by all queues
    uint64_t loopbackRate = 100'000'000'000; ///< bits a second, of each loopback port
    Picoseconds resubmitLatency = 0;         ///< from the start of a pass to that of its repeat
    Picoseconds packetInterval = 0;          ///< the least mean time between the packets of a pipe
    Picoseconds bypassSaving = 0;            ///< of egressLatency, what TNA's bypass_egress skips
};

/**
 * A store-and-forward switch that runs a PISA program on the frames of its ports.
 *
 * The pipeline delays each frame by a constant, so the whole program runs at a frame's arrival and
 * the switch needs no event of its own. Only a further pass, and an egress that depends on what
 * arrives later (it runs when a copy leaves its queue), cost events.
 */
class PisaSwitch : public Object, public FrameReceiver, private pisa::EngineHost
{
  public:
    /// The "Drop" trace: the frame as it arrived, and why it, or a copy, was discarded.
    using DropTracedCallback = void (*)(const Frame& frame, pisa::DropCause cause);
    /// The "Ingress" trace: a frame starts a pass.
    using IngressTracedCallback = void (*)(const Frame& frame, uint32_t port, Picoseconds now);

    /// @return the type, whose attributes Load() reads
    static TypeId GetTypeId();

    PisaSwitch();
    ~PisaSwitch() override;

    /// Gives the switch its program, once, before any port. Attributes that are set overrule @p
    /// chip.
    void Load(std::shared_ptr<const pisa::Program> program,
              const pisa::Entries& entries,
              const PisaChip& chip = {});
    /// Takes over @p device as port @p number; by default, one past the highest so far.
    void AddPort(const Ptr<NetDevice>& device, std::optional<uint32_t> number = {});
    /// Gives @p receiver each frame for @p port, which has no link, or for copy_to_cpu. It is
    /// called from within a pass, before the frame is ready, so it must schedule whatever it does.
    void SetCpuPort(uint32_t port, std::function<void(Frame, Picoseconds readyAt)> receiver);
    /// TNA: changes how a queue is served, for the copies that enter it from now on.
    void SetQueuePriority(const pisa::QueuePriority& priority);
    /// Gives each port, an Ethernet one, a ClassQueue with @p weights, which ClassPort::Find()
    /// leads to. Unless the program chooses queues, frames go by their class. Call it after
    /// AddPort().
    void EnableClasses(const ClassWeights& weights);
    /// Makes the buffer @p bytes large, of which all but @p headroom is shared.
    void SetBuffer(uint64_t bytes, uint64_t headroom = 0);

    /// @return the engine: entries, registers, counters and externs, also during a run
    pisa::Engine& GetEngine() const;
    /// @return the figures in use
    const PisaChip& GetChip() const;
    /// @return port @p number, or null
    FramePort* GetPort(uint32_t number) const;
    /// @return the bytes that wait in the shared buffer now
    uint64_t GetBufferUse() const;
    /// @return the frames that came in from outside
    uint64_t GetReceived() const;
    /// @return the frames that were sent on a link
    uint64_t GetSent() const;
    /// @return the frames that came back for another pass
    uint64_t GetRecirculated() const;
    /// @return the frames and copies discarded for @p cause
    uint64_t GetDrops(pisa::DropCause cause) const;
    /// Fixes the stream of the program's random numbers. @return 1, the streams used
    int64_t AssignStreams(int64_t stream);

    /// Runs the program on @p frame. A controller may call this too, with any port's number.
    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

  protected:
    void DoInitialize() override;
    void DoDispose() override;

  private:
    class EgressQueue;
    struct Loopback;
    class TrafficManager;

    bool Admit(uint32_t port, pisa::QueueStay& stay) override;
    uint8_t* Allocate(uint32_t size) override;
    uint8_t* AllocateHeaders(uint32_t size, uint32_t payloadOffset) override;
    void Send(uint32_t port) override;
    void Return(const pisa::Carry& carry) override;
    void Drop(pisa::DropCause cause) override;

    /// Runs one pass of @p frame.
    void RunPass(const Frame& frame, uint32_t port, Picoseconds now, const pisa::Carry* carry);
    /// The rest of RunPass(), for a frame that is traced, hollow, in classes or for TNA.
    void RunFullPass(const Frame& frame, uint32_t port, Picoseconds now, const pisa::Carry* carry);
    /// The rest of Admit(), where the queue matters.
    bool AdmitToQueue(uint32_t port, pisa::QueueStay& stay);
    /// Calls the "Drop" trace.
    void TraceDrop(pisa::DropCause cause);

    /// Turns the engine's trace on or off for a pass of arrival @p number.
    void Follow(uint64_t number)
    {
        m_packetNumber = number;
        if (m_following || m_logPacket == 0 || m_logPacket == number)
        {
            UpdateTrace();
        }
    }

    /// The part of Follow() that may have something to do.
    void UpdateTrace();

    /// Decides whether copies must wait in queues before egress.
    void PlanEgressQueues(const std::vector<pisa::QueueLimit>& limits);
    /// Gives port @p number its queue before egress, if it needs one.
    void AddEgressQueue(uint32_t number);
    /// Lets copies wait before egress from now on.
    void StartHolding();
    /// Sends the outgoing frame round the loopback that @p carry goes by.
    void Recirculate(const pisa::Carry& carry);
    /// Schedules the return of the oldest frame of @p loopback.
    void ScheduleReturn(Loopback& loopback);

    std::unique_ptr<pisa::Engine> m_engine; ///< the program and its state
    std::vector<FramePort*> m_ports;        ///< by number; null where there is none
    PisaChip m_chip;                        ///< the figures in use
    const Frame* m_origin = nullptr;        ///< the frame whose pass is running
    FrameRewriter m_outgoing;               ///< being deparsed
    uint64_t* m_marks = nullptr;            ///< if that is to be marked, where marks are counted
    Picoseconds m_readyAt = 0;              ///< when it will have passed egress
    uint64_t m_packetNumber = 0;            ///< which arrival the pass belongs to
    uint32_t m_sentBytes = 0;               ///< of the last frame sent
    bool m_readsQueue = false;              ///< whether the program looks at its queue
    bool m_choosesQueue = false;            ///< whether it ever picks one
    bool m_queuesOnStock = false;           ///< whether m_queues stand before stock devices too
    bool m_following = false;               ///< whether the engine is tracing
    uint64_t m_received = 0;                ///< count
    uint64_t m_sent = 0;                    ///< count
    uint64_t m_recirculated = 0;            ///< count
    uint64_t m_passes = 0;                  ///< count, while there are m_accounts

    std::array<Picoseconds, 4> m_pipeFree{}; ///< by pipe: when it has taken all packets so far
    std::array<uint64_t, pisa::DROP_CAUSES> m_drops{}; ///< by cause
    std::shared_ptr<SharedBuffer> m_buffer;            ///< of all queues
    std::shared_ptr<BufferAccounts> m_accounts;  ///< of those with classes; null if there are none
    std::shared_ptr<SharedBuffer> m_passing;     ///< endless, for what has left m_queues; or null
    std::optional<ClassWeights> m_weights;       ///< set once classes are enabled
    std::vector<Ptr<EgressQueue>> m_queues;      ///< before egress, by port; or null
    std::vector<pisa::QueueLimit> m_queueLimits; ///< on those, in the order given
    std::map<uint32_t, std::shared_ptr<Loopback>> m_loopbacks; ///< by port, or past them by pipe
    std::vector<Ptr<NetDevice>> m_devices;                     ///< keep m_ports alive
    Ptr<UniformRandomVariable> m_random;                       ///< for the program

    std::unique_ptr<TrafficManager> m_tofino;      ///< a TNA program's host
    std::function<void(Frame, Picoseconds)> m_cpu; ///< takes frames for m_cpuPort
    uint32_t m_cpuPort = pisa::NONE;               ///< a port with no link, if any

    Time m_ingressLatency;      ///< attribute
    Time m_egressLatency;       ///< attribute
    uint64_t m_bufferBytes = 0; ///< attribute
    double m_bufferAlpha = 0;   ///< attribute
    DataRate m_loopbackRate;    ///< attribute
    uint32_t m_maxPasses = 0;   ///< attribute
    uint16_t m_hopLimit = 0;    ///< attribute
    uint64_t m_logPacket = 0;   ///< attribute

    TracedCallback<const Frame&, pisa::DropCause> m_dropTrace;          ///< "Drop"
    TracedCallback<const Frame&, uint32_t, Picoseconds> m_ingressTrace; ///< "Ingress"
};

} // namespace ns3::innet

#endif // INNET_PISA_SWITCH_H
