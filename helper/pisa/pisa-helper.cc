// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-helper.h"

#include "pisa-recording.h"

#include "ns3/attribute-construction-list.h"
#include "ns3/boolean.h"
#include "ns3/innet-error.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/net-network.h"
#include "ns3/node.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-ranges.h"
#include "ns3/pisa-router.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet
{

namespace
{

/// The helper's own attributes. Its SetAttribute is for the switches that it makes.
struct PisaHelperSettings : ObjectBase
{
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            TypeId("ns3::innet::PisaHelper")
                .SetParent<ObjectBase>()
                .SetGroupName("InnetMl")
                .AddAttribute(
                    "StagesOnly",
                    "An ideal switch, whose MACs, parsers and traffic manager take no time.",
                    BooleanValue(false),
                    MakeBooleanAccessor(&PisaHelperSettings::stagesOnly),
                    MakeBooleanChecker());
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    PisaHelperSettings()
    {
        ConstructSelf(AttributeConstructionList());
    }

    bool stagesOnly = false;
};

NS_OBJECT_ENSURE_REGISTERED(PisaHelperSettings);

/// @return the program of a switch that stands in for one of another process, and has no ports
PisaHelper::SharedProgram
GetStandIn()
{
    static const PisaHelper::SharedProgram program = [] {
        pisa::Program empty = pisa::NewProgram("stand-in");
        empty.parser.push_back({"start", {}, {}, {pisa::Transition()}, {}});
        return std::make_shared<const pisa::Program>(std::move(empty));
    }();
    return program;
}

} // namespace

PisaHelper::PisaHelper(const std::string& target)
    : m_target(pisa::LoadTarget(target))
{
    m_stagesOnly = PisaHelperSettings().stagesOnly;
    if (m_stagesOnly)
    {
        m_target.fixed = {};
    }
    m_factory.SetTypeId(PisaSwitch::GetTypeId());
}

void
PisaHelper::SetPipes(uint32_t pipes)
{
    if (pipes > m_target.pipes)
    {
        throw FitError(Concat(m_target.name, " has ", m_target.pipes, " pipe(s), not ", pipes));
    }
    m_pipes = pipes;
}

void
PisaHelper::SetAttribute(const std::string& name, const AttributeValue& value)
{
    m_factory.Set(name, value);
}

void
PisaHelper::SetRequireFit(bool required)
{
    m_requireFit = required;
}

Ptr<PisaSwitch>
PisaHelper::Install(const Ptr<Node>& node,
                    const NetDeviceContainer& devices,
                    const SharedProgram& program,
                    pisa::Entries entries)
{
    std::vector<pisa::LinkedPort> ports;
    for (uint32_t port = 0; port < devices.GetN(); ++port)
    {
        if (devices.Get(port)->GetNode() != node)
        {
            throw InputError(Concat("the device for port ", port, " is not on the switch's node"));
        }
        ports.push_back(
            {pisa::DevicePort(entries, port), GetFramePort(devices.Get(port)).GetRate()});
    }
    Ptr<PisaSwitch> created =
        Create(node, Concat("node", node->GetId()), program, std::move(entries), ports);
    for (uint32_t port = 0; port < devices.GetN(); ++port)
    {
        created->AddPort(devices.Get(port), ports[port].number);
    }
    return created;
}

Ptr<PisaSwitch>
PisaHelper::Install(const Ptr<Node>& node,
                    const NetDeviceContainer& devices,
                    pisa::Program program,
                    pisa::Entries entries)
{
    return Install(node,
                   devices,
                   std::make_shared<const pisa::Program>(std::move(program)),
                   std::move(entries));
}

Ptr<PisaSwitch>
PisaHelper::Install(const Network& network,
                    NodeId node,
                    const SharedProgram& program,
                    pisa::Entries entries)
{
    const TopologyNode& plan = network.GetTopology().GetNode(node);
    std::vector<pisa::LinkedPort> ports;
    for (const TopologyPort& port : plan.ports)
    {
        const LinkSpec& link = network.GetTopology().GetLinks()[port.link].spec;
        ports.push_back({pisa::DevicePort(entries, port.number), link.rate});
        if (link.queuePackets != 0)
        {
            entries.queues.insert(entries.queues.begin(),
                                  {ports.back().number, {}, {}, link.queuePackets});
        }
    }
    const bool isLocal = network.IsLocal(node);
    Ptr<PisaSwitch> created =
        Create(network.GetNode(node), plan.name, program, std::move(entries), ports, isLocal);
    WithContext("switch " + Quote(plan.name), [&] {
        for (uint32_t i = 0; isLocal && i < plan.ports.size(); ++i)
        {
            created->AddPort(network.GetDevices(node).Get(i), ports[i].number);
        }
    });
    return created;
}

void
PisaHelper::InstallRouters(const Network& network)
{
    const Topology& topology = network.GetTopology();
    std::map<uint32_t, SharedProgram> bySize;
    for (const NodeId node : topology.GetSwitches())
    {
        if (network.GetNode(node)->GetObject<PisaSwitch>())
        {
            continue;
        }
        pisa::Entries entries = pisa::MakeRouterEntries(topology, network.GetRoutes(), node);
        uint32_t size = 4096;
        while (size < entries.tables.size())
        {
            size *= 2;
        }
        SharedProgram& router = bySize[size];
        router =
            router ? router : std::make_shared<const pisa::Program>(pisa::MakeIpv4Router(size));
        Install(network, node, router, std::move(entries));
    }
}

const pisa::Fit&
PisaHelper::GetFit(const SharedProgram& program)
{
    auto known = m_fits.find(program);
    if (known == m_fits.end())
    {
        pisa::Validate(*program);
        known = m_fits.emplace(program, pisa::FitProgram(*program, m_target)).first;
    }
    return known->second;
}

const pisa::Target&
PisaHelper::GetTarget() const
{
    return m_target;
}

bool
PisaHelper::HasPorts() const
{
    return m_missingPorts.empty();
}

const std::vector<Ptr<PisaSwitch>>&
PisaHelper::GetSwitches() const
{
    return m_switches;
}

uint64_t
PisaHelper::GetDrops(pisa::DropCause cause) const
{
    uint64_t drops = 0;
    for (const Ptr<PisaSwitch>& each : m_switches)
    {
        drops += each->GetDrops(cause);
    }
    return Processes::Sum(drops);
}

int64_t
PisaHelper::AssignStreams(int64_t stream)
{
    int64_t used = 0;
    for (const Ptr<PisaSwitch>& each : m_switches)
    {
        used += each->AssignStreams(stream + used);
    }
    return used;
}

void
PisaHelper::SetKeepEntries(bool kept)
{
    m_keepsEntries = kept;
}

Document
PisaHelper::Describe() const
{
    return pisa::DescribeSwitches(m_designs);
}

void
PisaHelper::Report(RunRecord& run) const
{
    const pisa::Fit* fullest = nullptr;
    std::set<std::string> notices;
    for (const pisa::SwitchDesign& design : m_designs)
    {
        const pisa::Fit& fit = m_fits.at(design.program);
        fullest = fullest == nullptr || fit.stages.size() > fullest->stages.size() ? &fit : fullest;
        for (const std::string& notice : fit.notices)
        {
            notices.insert(fit.program + ": " + notice);
        }
    }
    std::vector<std::string> whatIfs;
    whatIfs.reserve(m_missingPorts.size());
    for (const pisa::Violation& violation : m_missingPorts)
    {
        whatIfs.push_back("this run is a what-if: " + ToString(violation));
    }
    for (const std::string& whatIf : Split(Processes::First(Join(whatIfs, "\n")), '\n'))
    {
        notices.insert(whatIf);
    }
    notices.erase("");
    for (const std::string& notice : notices)
    {
        run.Notice(notice);
    }
    if (fullest != nullptr)
    {
        ReportPipeUse(run, *fullest);
    }
    run.SetMetric("stages_used", fullest != nullptr ? fullest->stages.size() : 0);
    ReportSwitchCounts(run, m_switches);
}

Ptr<PisaSwitch>
PisaHelper::Create(const Ptr<Node>& node,
                   const std::string& name,
                   const SharedProgram& program,
                   pisa::Entries entries,
                   const std::vector<pisa::LinkedPort>& ports,
                   bool isLocal)
{
    if (node->GetObject<PisaSwitch>())
    {
        throw InputError(Quote(name) + " is a PISA switch already");
    }
    const pisa::Fit& fit = GetFit(program);
    // A TNA program's ports are the chip's own, so they say which pipe each is in.
    const bool isTofino = pisa::IsTofino(*program);
    const uint32_t pipeCount = isTofino ? std::min(m_target.pipes, 4U) : m_pipes;
    pisa::SwitchDesign design{name, program, std::move(entries), pipeCount, m_target.name};
    const std::vector<pisa::Violation> missing = pisa::CheckPorts(design, m_target, ports);
    if (m_requireFit)
    {
        pisa::RequireFit(fit, *program, design.entries);
        if (!missing.empty() && missing.front().limit == pisa::PIPES_LIMIT)
        {
            throw FitError(ToString(missing.front()));
        }
    }
    m_missingPorts = m_missingPorts.empty() ? missing : m_missingPorts;

    PisaChip chip{pipeCount, fit.ingressLatency, fit.egressLatency};
    chip.bufferBytes = m_target.bufferBytes.value_or(chip.bufferBytes);
    chip.loopbackRate = m_target.portRate.value_or(chip.loopbackRate);
    const pisa::FixedLatency& fixed = m_target.fixed;
    chip.resubmitLatency = fit.ingressLatency - fixed.mac - fixed.buffer - fixed.other;
    chip.bypassSaving = fit.egressLatency - fixed.egress;
    if (missing.empty() && !m_stagesOnly)
    {
        // The ports of a program without state can be spread over all of the chip's pipes.
        const double pipes = isTofino || pisa::KeepsStateInPipes(*program) ? 1 : m_target.pipes;
        chip.packetInterval =
            std::llround(m_target.timing.packetCycles * 1e12 / m_target.timing.clockHz / pipes);
    }

    Ptr<PisaSwitch> created = m_factory.Create<PisaSwitch>();
    isLocal ? created->Load(program, design.entries, chip) : created->Load(GetStandIn(), {}, chip);
    if (m_target.architecture == "tna" || m_target.architecture == "t2na")
    {
        created->GetEngine().DropShortPackets();
    }
    for (const pisa::LinkedPort& port : ports)
    {
        if (isLocal && m_missingPorts.empty() && created->GetEngine().IsLoopbackPort(port.number))
        {
            m_missingPorts = {{"chip.ports_per_pipe",
                               Concat("switch ",
                                      Quote(name),
                                      " has a link on port ",
                                      port.number,
                                      ", which on the chip recirculates; the command port_map "
                                      "gives a link another number"),
                               {}}};
        }
    }
    node->AggregateObject(created);
    m_switches.push_back(created);
    if (!m_keepsEntries || !isLocal)
    {
        design.entries.tables = decltype(design.entries.tables)();
    }
    m_designs.push_back(std::move(design));
    return created;
}

} // namespace ns3::innet
