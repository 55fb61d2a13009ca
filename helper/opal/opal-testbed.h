// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_TESTBED_H
#define OPAL_TESTBED_H

#include "opal-driver.h"

#include "ns3/innet-histogram.h"
#include "ns3/net-device-container.h"
#include "ns3/net-port.h"
#include "ns3/node-container.h"

#include <memory>

namespace ns3::innet
{

/// Where an agent runs.
enum class OpalSite : uint8_t
{
    NIC,  ///< On the SmartNIC's spare cores.
    HOST, ///< On the server, with DPDK.
    VNF,  ///< On the server, as a virtual network function.
};

/// One experiment in the manner of the paper's.
struct OpalExperiment
{
    OpalSite site{OpalSite::NIC};   ///< Where.
    std::string profile;            ///< Of the NIC or the host; empty for the device's attribute.
    OpalBuild build;                ///< The firmware, or the host's processes.
    OpalLoad load;                  ///< The requests.
    uint64_t crossRate{0};          ///< Bits a second through the NIC, framing included.
    uint32_t frameBytes{1518};      ///< Of that traffic, from destination address to FCS.
    uint64_t linkRate{40000000000}; ///< Of the NIC's two ports.
};

/// What became of the states of a run, its other payloads and its cross traffic, in picoseconds.
struct OpalStatistics
{
    Histogram stateAction;  ///< From leaving the IN ring to the action.
    Histogram stateUpdate;  ///< From there to the end of the update, if there is one.
    Histogram endToEnd;     ///< From entering the IN ring until the action is back.
    Histogram setup;        ///< Handling a setup packet.
    Histogram tiling;       ///< Handling a tiling packet.
    Histogram policy;       ///< Handling a policy packet.
    Picoseconds first{-1};  ///< When the first state was submitted.
    Picoseconds last{0};    ///< When the last was finished.
    Histogram crossLatency; ///< Of the cross traffic that arrived, from generator to sink.
    uint64_t crossSent{0};  ///< Its frames, lost ones too.

    /// Count @p record.
    void Add(const OpalRecord& record);

    /// @return actions a second, from the first state to the last
    double GetActionRate() const;
};

/**
 * An agent at its site, with a driver, and with a generator and a sink on either side of the NIC.
 * With cross traffic, the driver's payloads share its wire; else they go straight to the ring.
 */
class OpalTestbed : private FrameReceiver
{
  public:
    /// Build it all, with a blank agent. @p environment must outlive the run.
    OpalTestbed(const OpalExperiment& experiment, Environment& environment);

    /// Start the driver and the cross traffic, which lasts as long as the driver or @p atLeast.
    void Start(Picoseconds atLeast = 0);

    Ptr<OpalAgent> GetAgent() const;              ///< @return the agent
    OpalDriver& GetDriver();                      ///< @return its driver
    const OpalStatistics& GetStatistics() const;  ///< @return what became of the payloads
    const NetDeviceContainer& GetDevices() const; ///< @return the ends of both links, if any

    std::function<void(const OpalRecord&)> onRecord; ///< Told of each payload that is done.
    std::function<void(const AgentPayload&)> onSend; ///< Told of each that is sent.

  private:
    /// @return the agent, on a NIC between two links or on a host
    Ptr<OpalAgent> Build();

    /// Send @p payload toward the agent.
    void Carry(const AgentPayload& payload, uint64_t tag);

    /// Send one frame of cross traffic, and arrange for the next.
    void Generate();

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

    OpalExperiment m_experiment;     ///< What to do.
    NetDeviceContainer m_devices;    ///< Generator, the NIC's two, sink.
    FramePort* m_generator{nullptr}; ///< Null without cross traffic.
    Frame m_crossFrame;              ///< What the generator repeats.
    Ptr<OpalAgent> m_agent;          ///< Under test.
    OpalDriver m_driver;             ///< Its load.
    OpalStatistics m_statistics;     ///< So far.
    double m_nextFrame{0};           ///< When, in picoseconds.
    Picoseconds m_busyUntil{0};      ///< The generator goes on until then at least.
    Picoseconds m_lastActive{0};     ///< When a payload was last known to be under way.
};

} // namespace ns3::innet

#endif // OPAL_TESTBED_H
