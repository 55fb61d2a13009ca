// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_HELPER_H
#define OPAL_HELPER_H

#include "ns3/nic-packet-path.h"
#include "ns3/node.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/opal-presets.h"
#include "ns3/opal-program.h"

namespace ns3::innet
{

/**
 * Makes a node a learning SmartNIC: a bump in the wire between its first two devices, which may be
 * ns-3's own point-to-point or CSMA ones. The node needs no Internet stack. The SmartNic, the
 * NicPacketPath and the OpalNicAgent are aggregated to it.
 */
class OpalHelper
{
  public:
    /// Compile the firmware as @p build says.
    explicit OpalHelper(const OpalBuild& build = {});

    /// Use the NIC profile @p nameOrPath, in place of SmartNic's attribute.
    void SetProfile(const std::string& nameOrPath);

    /// Run @p program, which may use the externs of BindOpalExterns, in place of OPaL's own.
    void SetProgram(pisa::Program program, pisa::Entries entries = {});

    /// @return a blank agent on @p node, whose devices so far become ports 0, 1, ...
    Ptr<OpalNicAgent> Install(const Ptr<Node>& node) const;

    /// @return an agent on @p node that starts with @p config
    Ptr<OpalNicAgent> Install(const Ptr<Node>& node, const OpalConfig& config) const;

    /// Fix the random streams of the NIC on @p node, from @p stream on. @return how many were used
    static int64_t AssignStreams(const Ptr<Node>& node, int64_t stream);

  private:
    OpalBuild m_build;       ///< The firmware.
    std::string m_profile;   ///< Empty for the attribute's.
    pisa::Program m_program; ///< For the packet path.
    pisa::Entries m_entries; ///< For that program.
};

} // namespace ns3::innet

#endif // OPAL_HELPER_H
