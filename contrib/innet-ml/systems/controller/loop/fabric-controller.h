// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_CONTROLLER_H
#define INNET_FABRIC_CONTROLLER_H

#include "fabric-program.h"

#include "ns3/flow-controller.h"
#include "ns3/net-device-container.h"
#include "ns3/net-port.h"

#include <map>

namespace ns3::innet
{

namespace pisa
{
class Engine;
}

/// What a FabricController did about a flow.
enum class FabricEvent
{
    PLACED,   ///< gave it a path with room for it
    REJECTED, ///< found no such path, and gave it one by hash
    MOVED,    ///< gave it another path, since its own was overloaded
    EXPIRED,  ///< removed its rules, since it was idle
};

/**
 * Connects a FlowController to the switches of a fat tree.
 *
 * A packet that misses its edge switch's table arrives here, waits for a path and for its rules,
 * and is sent back. Each period, the counters of all links and rules are read. Load that no rule
 * accounts for is taken from the links' capacity, a flow on an overloaded link asks for a path
 * again, and an idle flow's rules are removed.
 */
class FabricController : public Application, public FrameReceiver
{
  public:
    /// The signature of the trace source Flow; the first argument is the sender's number for it.
    using FlowTracedCallback = void (*)(uint32_t flow, FabricEvent event, int32_t path);

    /// @return the type, with attributes InstallDelay, Period and IdleTimeout
    static TypeId GetTypeId();

    /// What the controller is connected to.
    struct Wiring
    {
        FabricPlan plan{2};                  ///< the tree
        std::vector<pisa::Engine*> switches; ///< by number, running MakeFabricProgram()
        NetDeviceContainer devices;          ///< this node's ends of the control links, likewise
        Picoseconds controlDelay = 0;        ///< of those links, one way
        uint64_t rate = 1;                   ///< of the data links, in bits per second
    };

    /// Starts to serve. @param scheduler configured, with FABRIC_LINK_UNITS on every link
    void Attach(Wiring wiring, const Ptr<FlowController>& scheduler);

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

  protected:
    void DoDispose() override;

  private:
    /// A flow that has asked for a path and has not expired.
    struct Flow
    {
        FabricFlowKey key;             ///< its ends
        FlowDemand demand{};           ///< as the scheduler sees it
        int32_t path = NO_PATH;        ///< once it has one
        bool pending = true;           ///< whether a request or an installation is under way
        std::vector<Frame> held;       ///< its packets that wait for the rules
        std::vector<FabricRule> rules; ///< installed; the edge switch's first
        uint32_t counter = 0;          ///< the cell that counts the hits of that one
        uint64_t bytes = 0;            ///< counted at its edge switch, at the last poll
        Picoseconds lastActive = 0;    ///< the last poll at which that had grown
    };

    /// Asks the scheduler for a path. @return false if its queue was full
    bool Ask(uint32_t id, const Flow& flow);

    /// Takes the scheduler's answer, and sends the rules on their way.
    void OnAnswer(const FlowAnswer& answer);

    /// @return when a change of rules that is sent now takes effect
    Picoseconds GetRuleTime() const;

    /// Writes the rules of a flow's path, and returns its held packets to the network.
    void Install(uint32_t id);

    /// Reads the counters, and sets off Rebalance() for when they will have arrived.
    void Poll();

    /// @return the bytes that each link has carried since the last poll
    std::vector<uint64_t> ReadLinks();

    /// Takes @p background, by link, as the load that no rule accounts for, and acts on each flow.
    void Rebalance(const std::vector<Capacity>& background, Picoseconds polled);

    /// Removes a flow's rules and returns its capacity.
    void Expire(uint32_t id, const Flow& flow);

    Time m_installDelay; ///< attribute
    Time m_period;       ///< attribute
    Time m_idleTimeout;  ///< attribute

    Wiring m_wiring;                                        ///< the network
    Ptr<FlowController> m_scheduler;                        ///< chooses the paths
    std::map<uint32_t, Flow> m_flows;                       ///< by the sender's number
    std::vector<uint64_t> m_linkBytes;                      ///< by link, at the last poll
    std::vector<Capacity> m_background;                     ///< by link, now off its capacity
    Picoseconds m_lastPoll = 0;                             ///< when
    EventId m_poll;                                         ///< the next
    TracedCallback<uint32_t, FabricEvent, int32_t> m_trace; ///< trace source
};

} // namespace ns3::innet

#endif
