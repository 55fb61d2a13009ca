// SPDX-License-Identifier: GPL-2.0-only

#include "rl-agent.h"

#include "ns3/object-base.h"

namespace ns3::innet
{

TypeId
AgentEndpoint::AddTraceSources(TypeId type)
{
    const auto add = [&](const char* name, const char* help, auto source, const char* kind) {
        const std::string signature = std::string("ns3::innet::AgentEndpoint::") + kind;
        type.AddTraceSource(name, help, MakeTraceSourceAccessor(source), signature);
    };
    add("State", "A state is accepted", &AgentEndpoint::m_stateTrace, "StateTracedCallback");
    add("Action", "An action comes out", &AgentEndpoint::m_actionTrace, "ActionTracedCallback");
    add("Update", "An update is over", &AgentEndpoint::m_updateTrace, "TagTracedCallback");
    add("Drop", "A payload finds no room", &AgentEndpoint::m_dropTrace, "TagTracedCallback");
    return type;
}

} // namespace ns3::innet
