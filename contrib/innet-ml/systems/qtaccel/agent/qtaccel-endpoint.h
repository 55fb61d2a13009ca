// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_ENDPOINT_H
#define QTACCEL_ENDPOINT_H

#include "qtaccel-agent.h"

#include "ns3/fpga-clock.h"
#include "ns3/innet-settings.h"
#include "ns3/net-port.h"
#include "ns3/object.h"
#include "ns3/rl-packet.h"

#include <deque>

namespace ns3::innet
{

/// What a QtaccelEndpoint has been given.
struct QtaccelEndpointCounters
{
    uint64_t actions = 0;   ///< States that it answered.
    uint64_t rewards = 0;   ///< Rewards that it filed.
    uint64_t malformed = 0; ///< Payloads that were neither.
    uint64_t dropped = 0;   ///< Payloads that found the queue full.
};

/**
 * A QtaccelAgent on an FPGA behind an Ethernet MAC. It takes the packets of rl-packet.h, from
 * Submit or from a node's device, and answers on the FPGA's clock.
 *
 * A frame passes the MAC, waits for the stream and crosses it at a bus width a cycle. One cycle
 * finds its bins, and the pipeline has the action after two more. The answer leaves the same way.
 *
 * @code
 * auto agent = CreateObject<QtaccelEndpoint>(settings, LoadFpgaProfile("xcvu13p"));
 * agent->Attach(device);
 * @endcode
 */
class QtaccelEndpoint : public Object, public AgentEndpoint, public FrameReceiver, public Configured
{
  public:
    /// @return The type, with the attribute QueueFrames and those of ns3::innet::Qtaccel.
    static TypeId GetTypeId();

    /// Throws an InputError if @p settings are not valid or do not fit the device.
    QtaccelEndpoint(const QtaccelAgentSettings& settings, const FpgaProfile& profile);

    /// Takes the agent's frames from @p device, which then keeps this alive. Others pass on.
    void Attach(const Ptr<NetDevice>& device);

    bool Submit(const AgentPayload& payload, uint64_t tag) override;
    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;
    Document DescribeSettings() const override;

    QtaccelAgent& GetAgent();                           ///< @return What decides and learns.
    const QtaccelEndpointCounters& GetCounters() const; ///< @return What it has been given.

  private:
    /// What came of a payload, and when.
    struct Outcome
    {
        std::optional<AgentAction> action; ///< For a state.
        Picoseconds answered = 0;          ///< When the action has left the MAC.
        Picoseconds done = 0;              ///< When the tables are written too.
    };

    /// Deals with a payload that reaches the pins at @p now. @return Nothing if it is dropped.
    std::optional<Outcome> Process(const AgentPayload& payload, uint64_t tag, Picoseconds now);

    /// @return The cycles that a frame with @p payloadBytes takes on the stream.
    uint64_t CountBeats(std::size_t payloadBytes) const;

    FpgaClock m_clock;                  ///< Comes first, so that the device bounds the tables.
    QtaccelAgent m_agent;               ///< What decides and learns.
    uint32_t m_busBytes;                ///< Of the stream.
    Picoseconds m_macLatency;           ///< One way.
    uint32_t m_queueFrames = 0;         ///< Attribute.
    std::deque<uint64_t> m_waiting;     ///< The cycle in which each queued frame gets the stream.
    uint64_t m_inFree = 0;              ///< The first free cycle of the stream in.
    uint64_t m_outFree = 0;             ///< That of the stream out.
    QtaccelEndpointCounters m_counters; ///< What it has been given.
    FramePort* m_port = nullptr;        ///< The device's, once attached.
    PortBinding m_previous;             ///< Gets the frames that are not the agent's.
};

} // namespace ns3::innet

#endif // QTACCEL_ENDPOINT_H
