// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_SWITCHES_H
#define INNET_P4_SWITCHES_H

#include "ns3/net-network.h"
#include "ns3/p4-control-plane.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-source.h"

namespace ns3::innet
{

class Flags;
class RunRecord;

/// The switch side of the p4 scenario: which program and entries each switch gets, and what they
/// hold at the end.
class P4Switches
{
  public:
    /// Declares --program, --include, --define, --entries, --routes, --target, --pipes, --stf and
    /// the controller's flags.
    void AddFlags(Flags& flags);

    /// @return whether --stf asks for a packet test in place of a network
    bool HasPacketTest() const;
    /// Runs the packet test on one switch, and records its verdict.
    void RunPacketTest(RunRecord& run);

    /// Loads and installs a program on each switch of @p network, and offers them to design.json.
    void Install(RunRecord& run, const Network& network);
    /// @return the installed switches
    const PisaHelper& GetHelper() const;

    /// Starts the controller, if there is one. No host begins to send after @p lastStart.
    void StartControl(RunRecord& run, const Network& network, Picoseconds lastStart);

    /// Reports the switches' drops, writes counters.csv and registers.csv, and ends the controller.
    void Report(RunRecord& run, const Network& network);

  private:
    /// Makes the helper for --target.
    void MakeHelper(RunRecord& run);
    /// @return the program in @p path, which is read once
    PisaHelper::SharedProgram Load(const std::string& path);
    /// @return the entries in the file @p path, or that the script there loads, for a switch
    pisa::Entries ReadEntries(RunRecord& run,
                              const std::string& path,
                              const std::string& name,
                              const PisaHelper::SharedProgram& program);
    /// @return the file of the program for @p node, or "" for the router
    std::string ChooseProgram(RunRecord& run, const Topology& topology, NodeId node) const;
    /// @return the entries file for @p node, or "" for none
    std::string ChooseEntries(const Topology& topology, NodeId node, bool isRouter) const;

    std::string m_program = "router"; ///< --program
    pisa::SourceOptions m_source;     ///< --include and --define
    std::string m_entries = "auto";   ///< --entries
    std::string m_routes;             ///< --routes
    std::string m_target = "bmv2";    ///< --target
    uint32_t m_pipes = 1;             ///< --pipes
    std::string m_stf;                ///< --stf

    std::optional<PisaHelper> m_helper;                          ///< made after the flags are read
    std::map<std::string, PisaHelper::SharedProgram> m_programs; ///< by file
    P4ControlPlane m_control;                                    ///< scripts and controllers
    size_t m_programmed = 0; ///< switches that got a program or entries of the user's
};

} // namespace ns3::innet

#endif // INNET_P4_SWITCHES_H
