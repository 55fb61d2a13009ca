// SPDX-License-Identifier: GPL-2.0-only

#include "opal-program.h"

#include "ns3/innet-error.h"
#include "ns3/nic-packet-path.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/pisa-builder.h"
#include "ns3/rl-frame.h"

namespace ns3::innet
{

namespace
{

using pisa::ExternCall;

/// @return the payload that a call of @p function, one of those that submit, stands for
AgentPayload
MakePayload(const pisa::Extern& function, const ExternCall& call, FixedFormat format)
{
    if (function.name == "opal_submit")
    {
        // What is marked for the agent but is no whole datagram counts as malformed.
        return ParseAgentFrame(call.packet, call.size).value_or(AgentPayload{});
    }
    if (function.name == "opal_reward")
    {
        return EncodeReward({format.Wrap(call.args[0]), static_cast<int32_t>(call.args[1])},
                            format);
    }
    StateVector state;
    for (size_t dim = 0; dim < function.inputs.size(); ++dim)
    {
        state.push_back(format.Wrap(call.args[dim]));
    }
    return EncodeState(state, format);
}

void
Poll(OpalNicAgent& agent, const pisa::Extern& function, const ExternCall& call)
{
    if (const auto action = agent.TakeAction())
    {
        call.results[0] = 1;
        call.results[1] = action->action;
        for (size_t dim = 0; dim + 2 < function.outputs.size() && dim < action->state.size(); ++dim)
        {
            call.results[dim + 2] = static_cast<uint64_t>(action->state[dim]) &
                                    pisa::LowMask(function.outputs[dim + 2].type.width);
        }
    }
}

} // namespace

pisa::Program
MakeOpalProgram()
{
    using namespace pisa;
    ProgramBuilder p("opal");
    const auto ethernet = AddEthernetHeader(p);
    // Only the first word of either version, which holds the DSCP.
    const auto ipv4 =
        p.AddHeader("ipv4", {{"version", 4}, {"ihl", 4}, {"dscp", 6}, {"ecn", 2}, {"length", 16}});
    const auto ipv6 = p.AddHeader("ipv6", {{"version", 4}, {"dscp", 6}, {"ecn", 2}, {"flow", 20}});
    const auto dscp = p.AddMetadata("dscp", 6);
    p.AddState("start")
        .Extract(ethernet)
        .Select({ethernet["type"]})
        .When({0x0800}, "parse_ipv4")
        .When({0x86dd}, "parse_ipv6");
    p.AddState("parse_ipv4").Extract(ipv4).Do({Assign(dscp, ipv4["dscp"])});
    p.AddState("parse_ipv6").Extract(ipv6).Do({Assign(dscp, ipv6["dscp"])});

    const auto submit = p.AddExtern("opal_submit", {});
    const auto drop = p.AddAction("drop").Body({Drop()});
    const auto toAgent = p.AddAction("to_agent").Body({CallExtern(submit, {}), Drop()});
    const auto forward = p.AddAction("forward", {{"port", 9}});
    forward.Body({Assign(Standard(EGRESS_SPEC), forward["port"])});
    const auto trusted =
        p.AddTable("agent_ports", {Exact(Standard(INGRESS_PORT))}, {toAgent, drop}, 16)
            .Default(drop);
    const auto wire =
        p.AddTable("wire", {Exact(Standard(INGRESS_PORT))}, {forward, drop}, 16).Default(drop);
    p.Ingress({If(dscp == AGENT_DSCP, {Apply(trusted)}, {Apply(wire)})});
    return p.Build();
}

pisa::Entries
MakeOpalEntries()
{
    pisa::Entries entries;
    for (const uint64_t port : {0, 1})
    {
        entries.tables.push_back({"agent_ports", {port}, "to_agent"});
        entries.tables.push_back({"wire", {port}, "forward", {1 - port}});
    }
    return entries;
}

void
BindOpalExterns(NicPacketPath& path, OpalNicAgent& agent)
{
    pisa::Engine& engine = path.GetEngine();
    for (const pisa::Extern& function : engine.GetProgram()->externs)
    {
        if (function.name == "opal_poll")
        {
            if (function.outputs.size() < 2)
            {
                throw InputError("the extern opal_poll has at least two results: found and action");
            }
            agent.HoldActions();
            engine.BindExtern(function.name,
                              [&](const ExternCall& call) { Poll(agent, function, call); });
        }
        else if (function.name == "opal_submit" || function.name == "opal_state" ||
                 function.name == "opal_reward")
        {
            if (function.name == "opal_reward" && function.inputs.size() != 2)
            {
                throw InputError("the extern opal_reward has two inputs: value and key");
            }
            engine.BindExtern(function.name, [&](const ExternCall& call) {
                const bool taken =
                    agent.Submit(MakePayload(function, call, agent.GetFormat()), path.GetLabel());
                if (!function.outputs.empty())
                {
                    call.results[0] = taken ? 1 : 0;
                }
            });
        }
    }
}

} // namespace ns3::innet
