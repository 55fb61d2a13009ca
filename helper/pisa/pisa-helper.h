// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_HELPER_H
#define INNET_PISA_HELPER_H

#include "ns3/net-device-container.h"
#include "ns3/net-topology.h"
#include "ns3/object-factory.h"
#include "ns3/pisa-json.h"
#include "ns3/pisa-ports.h"
#include "ns3/pisa-switch.h"

namespace ns3::innet
{

class Network;
class RunRecord;

/**
 * Makes nodes into PISA switches. Each program is first placed on the target, which says whether it
 * fits and gives the switch its latency, buffer and loopback rate.
 *
 * @code
 *   PisaHelper pisa("tofino");
 *   Ptr<PisaSwitch> fabric = pisa.Install(node, devices, program, entries);
 * @endcode
 */
class PisaHelper
{
  public:
    /// A program, which many switches may share.
    using SharedProgram = std::shared_ptr<const pisa::Program>;

    /// @param target "tofino", "tofino2", "bmv2" (no limits), "lab", or a profile's file
    explicit PisaHelper(const std::string& target = "tofino");

    /// Sets the pipes of the switches installed from now on; the default is 1.
    void SetPipes(uint32_t pipes);
    /// Sets an attribute of the switches installed from now on.
    void SetAttribute(const std::string& name, const AttributeValue& value);
    /// Sets whether a program that does not fit throws FitError, as it does by default.
    void SetRequireFit(bool required);
    /// Sets whether Describe() has the table entries of later switches, as it does by default.
    void SetKeepEntries(bool kept);

    /// Makes @p node a switch whose ports 0, 1, ... are @p devices, of any kind that has MAC
    /// addresses.
    Ptr<PisaSwitch> Install(const Ptr<Node>& node,
                            const NetDeviceContainer& devices,
                            const SharedProgram& program,
                            pisa::Entries entries = {});
    /// Likewise, for a program that no other switch shares.
    Ptr<PisaSwitch> Install(const Ptr<Node>& node,
                            const NetDeviceContainer& devices,
                            pisa::Program program,
                            pisa::Entries entries = {});
    /// Installs a switch on @p node of @p network, with the topology's port numbers.
    Ptr<PisaSwitch> Install(const Network& network,
                            NodeId node,
                            const SharedProgram& program,
                            pisa::Entries entries = {});
    /// Installs the IPv4 router, with its routes, on each switch of @p network that has no program.
    void InstallRouters(const Network& network);

    /// @return the placement of @p program on the target, worked out once
    const pisa::Fit& GetFit(const SharedProgram& program);
    /// @return the target
    const pisa::Target& GetTarget() const;
    /// @return whether the target has the ports of every switch; if not, the run is a what-if
    bool HasPorts() const;
    /// @return the switches, in the order installed
    const std::vector<Ptr<PisaSwitch>>& GetSwitches() const;
    /// @return the drops for @p cause, over all switches
    uint64_t GetDrops(pisa::DropCause cause) const;
    /// Fixes the switches' random streams, from @p stream. @return how many it used
    int64_t AssignStreams(int64_t stream);

    /// @return the section "switches" of design.json, for RunRecord::Describe
    Document Describe() const;
    /// Sets the metrics stages_used, recirculations and switch_drops_CAUSE, and passes on the
    /// allocator's notices.
    void Report(RunRecord& run) const;

  private:
    /// @return a new switch on @p node, loaded and checked for @p ports, which it has yet to get
    Ptr<PisaSwitch> Create(const Ptr<Node>& node,
                           const std::string& name,
                           const SharedProgram& program,
                           pisa::Entries entries,
                           const std::vector<pisa::LinkedPort>& ports,
                           bool isLocal = true);

    pisa::Target m_target;                     ///< what programs must fit
    uint32_t m_pipes = 1;                      ///< of new switches
    bool m_requireFit = true;                  ///< whether a misfit throws
    bool m_keepsEntries = true;                ///< whether m_designs has them
    bool m_stagesOnly = false;                 ///< the attribute ns3::innet::PisaHelper::StagesOnly
    ObjectFactory m_factory;                   ///< holds the attributes
    std::map<SharedProgram, pisa::Fit> m_fits; ///< by program
    std::vector<Ptr<PisaSwitch>> m_switches;   ///< installed
    std::vector<pisa::SwitchDesign> m_designs; ///< one for each
    std::vector<pisa::Violation> m_missingPorts; ///< of the first switch that has too many
};

} // namespace ns3::innet

#endif // INNET_PISA_HELPER_H
