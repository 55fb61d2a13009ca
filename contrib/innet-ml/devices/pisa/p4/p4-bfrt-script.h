// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_BFRT_SCRIPT_H
#define INNET_P4_BFRT_SCRIPT_H

/**
 * @file
 * A script for bfrt_python as it is written: its calls, and the ports that they name.
 */

#include "p4-entries.h"

namespace ns3::innet
{

/// The calls of one script. Ports go through its table `PORT`, unless the program is TNA source.
class BfrtScript
{
  public:
    using Arguments = std::vector<std::string>; ///< as Python

    /// @param layout Its program. @param ports Those that have a link.
    BfrtScript(const P4Layout& layout, const std::vector<uint32_t>& ports);

    /// Appends a line.
    void Line(const std::string& text);
    /// Appends a call.
    void Call(const std::string& function, const Arguments& arguments);
    /// @return Python for the device port of @p port
    std::string Port(uint64_t port);
    /// @return Python for a list of device ports
    std::string Ports(const std::vector<uint32_t>& ports);
    /// @return Python for what @p key must match, which is two arguments unless it is exact
    Arguments Match(const pisa::Key& key, const pisa::Match& match);
    /// @return Python for the arguments of an action
    Arguments ActionData(pisa::Id action, const std::vector<pisa::Value>& args);
    /// @return the ports that have a link, or were named so far
    const std::set<uint64_t>& GetPorts() const;
    /// @return the whole script, for the program in @p stem.p4
    std::string Print(const std::string& stem);

  private:
    bool IsPort(const pisa::Expr& expr) const;
    bool IsAssignedTo(const std::set<pisa::Id>& fields, pisa::Id action, pisa::Id parameter) const;
    void FollowPorts(const pisa::Statement& statement);
    void NoteOwnPorts(const pisa::Table& table);
    void NoteOwnPorts(pisa::Id action, const std::vector<pisa::Value>& args);
    std::string PrintPortChecks();

    const P4Layout& m_layout;        ///< the program, prepared
    const pisa::Program& m_program;  ///< the program
    std::set<pisa::Id> m_portFields; ///< those that hold a port's number
    std::set<uint64_t> m_ports;      ///< in `PORT`
    std::set<uint64_t> m_ownPorts;   ///< that the program itself names, which no script can move
    bool m_computesPorts = false;    ///< whether it can move none
    std::string m_text;              ///< the calls
};

/// @return Python for the object with the dotted @p name under @p root
std::string FormatBfrtPath(const P4Layout& layout, std::string root, const std::string& name);

/// Writes what @p entries ask of the traffic manager: groups, mirrors, loopback ports and queues.
void WriteBfrtTraffic(const P4Layout& layout, const pisa::Entries& entries, BfrtScript& script);

} // namespace ns3::innet

#endif // INNET_P4_BFRT_SCRIPT_H
