// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_CONTROL_PLANE_H
#define INNET_P4_CONTROL_PLANE_H

#include "ns3/net-network.h"
#include "ns3/pisa-helper.h"

namespace ns3::innet
{

class Flags;

/// @return what the bfrt_python script in @p path loads into a switch that runs @p program
pisa::Entries RunSetUpScript(const std::string& path, const PisaHelper::SharedProgram& program);

/// The Python of a scenario: set-up scripts, controllers, and the links to them.
class P4ControlPlane
{
  public:
    P4ControlPlane();
    ~P4ControlPlane();

    /// Declares --controller, --cpu-port and the flags of the link.
    void AddFlags(Flags& flags);

    /// Names the controller and its delay, for a scenario that has flags of its own for them.
    void SetController(const std::string& path, Picoseconds delay);

    /// @return the entries that the bfrt_python script in @p path loads into a switch of @p design.
    /// If it registers a callback, it stays as that switch's controller.
    pisa::Entries RunSetUp(RunRecord& run,
                           const std::string& path,
                           const pisa::SwitchDesign& design);

    /// @return whether any script is to run beside the switches
    bool HasController() const;

    /// Starts the controllers of the first @p count switches of @p helper, or with 0 of all.
    /// No host begins to send after @p lastStart.
    void Start(RunRecord& run,
               const Network& network,
               const PisaHelper& helper,
               size_t count,
               Picoseconds lastStart);

    /// Ends the controllers, and reports what crossed their links.
    void Stop(RunRecord& run);

  private:
    struct State;
    std::unique_ptr<State> m_state; ///< Kept out of this header.
};

} // namespace ns3::innet

#endif // INNET_P4_CONTROL_PLANE_H
