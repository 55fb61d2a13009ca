// SPDX-License-Identifier: GPL-2.0-only

#include "opal-helper.h"

#include "ns3/channel.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/net-device.h"

namespace ns3::innet
{

OpalHelper::OpalHelper(const OpalBuild& build)
    : m_build(build),
      m_program(MakeOpalProgram()),
      m_entries(MakeOpalEntries())
{
}

void
OpalHelper::SetProfile(const std::string& nameOrPath)
{
    m_profile = nameOrPath;
}

void
OpalHelper::SetProgram(pisa::Program program, pisa::Entries entries)
{
    m_program = std::move(program);
    m_entries = std::move(entries);
}

Ptr<OpalNicAgent>
OpalHelper::Install(const Ptr<Node>& node) const
{
    if (node->GetObject<SmartNic>())
    {
        throw InputError("node " + std::to_string(node->GetId()) + " has a SmartNIC already");
    }
    const auto nic = CreateObject<SmartNic>();
    if (!m_profile.empty())
    {
        nic->SetProfile(LoadProfile(m_profile, "nic"));
    }
    auto agent = CreateObject<OpalNicAgent>(nic, m_build);
    const auto path = CreateObject<NicPacketPath>(nic, m_program, m_entries);
    BindOpalExterns(*path, *agent);
    for (uint32_t index = 0; index < node->GetNDevices(); ++index)
    {
        if (node->GetDevice(index)->GetChannel()) // not the loopback device
        {
            path->AddPort(node->GetDevice(index));
        }
    }
    node->AggregateObject(nic);
    node->AggregateObject(path);
    node->AggregateObject(agent);
    return agent;
}

Ptr<OpalNicAgent>
OpalHelper::Install(const Ptr<Node>& node, const OpalConfig& config) const
{
    auto agent = Install(node);
    agent->Load(config);
    return agent;
}

int64_t
OpalHelper::AssignStreams(const Ptr<Node>& node, int64_t stream)
{
    const int64_t used = node->GetObject<OpalNicAgent>()->AssignStreams(stream);
    return used + node->GetObject<NicPacketPath>()->AssignStreams(stream + used);
}

} // namespace ns3::innet
