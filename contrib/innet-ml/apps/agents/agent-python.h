// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_AGENT_PYTHON_H
#define INNET_AGENT_PYTHON_H

#include "agent-site.h"

/// @file
/// The simulation's side of `innet.Env`, whose other side is python/innet/env.py.

namespace ns3::innet
{

/// @return whether `innet.Env` started this process, and so chooses every agent's actions
bool IsDrivenByPython();

/// @return the policy of one more agent. @throws InputError if @p design has another space
SiteAgent::OutsidePolicy ConnectPythonPolicy(const AgentDesign& design);

/// Tells Python what the last action led to, when the run is over. It is optional.
void SendFinalState(const std::vector<double>& state, double reward);

} // namespace ns3::innet

#endif // INNET_AGENT_PYTHON_H
