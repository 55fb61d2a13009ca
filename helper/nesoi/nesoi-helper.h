// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_HELPER_H
#define NESOI_HELPER_H

#include "ns3/nesoi-client.h"
#include "ns3/net-network.h"
#include "ns3/pisa-helper.h"

namespace ns3::innet
{

/**
 * Puts a compiled NESOI network on an ns-3 network.
 *
 * @code
 *   const auto model = nesoi::LoadModel(nesoi::ReadProgram({"flows.nesoi"}), options);
 *   const auto deployment = nesoi::Deploy(model, options);
 *   Network network(deployment.topology);
 *   NesoiHelper helper(model, deployment);
 *   helper.Install(network)->TraceConnectWithoutContext("Answer", MakeCallback(&OnAnswer));
 * @endcode
 */
class NesoiHelper
{
  public:
    /// Both must outlive the simulation.
    NesoiHelper(const nesoi::TrainedModel& model, const nesoi::Deployment& deployment);

    /**
     * Loads each switch, and starts a client on the host. Throws FitError if a program does not
     * fit, and InputError if the links' duplicates would multiply beyond bounds.
     * @param network made from the deployment's topology
     * @param jitter the most that a link may add to its delay, which the client must wait for
     * @return the client
     */
    Ptr<InferenceClient> Install(const Network& network, Picoseconds jitter = 0);

    /// @return the switches, in the order of Deployment::switches
    const std::vector<Ptr<PisaSwitch>>& GetSwitches() const;

    /// @return the section "switches" of design.json
    Document Describe() const;

  private:
    /// @return how many packets the links' duplicates make of one, on average and at worst
    double CountCopies(const Network& network) const;

    /// @return a time within which a sample is answered unless a packet is lost
    Picoseconds BoundLatency(const Network& network, Picoseconds jitter) const;

    const nesoi::TrainedModel& m_model;      ///< The network and its samples
    const nesoi::Deployment& m_deployment;   ///< Its programs
    std::vector<Ptr<PisaSwitch>> m_switches; ///< Installed
};

} // namespace ns3::innet

#endif // NESOI_HELPER_H
