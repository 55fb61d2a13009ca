// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-ports.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-json.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

std::string
FormatGigabits(uint64_t rate)
{
    return FormatRounded(static_cast<double>(rate) / 1e9) + " Gb/s";
}

/// @return the lanes that a link of @p rate takes of one of the target's ports: 1, 2, 4 and so on
uint64_t
LanesOf(uint64_t rate, const Target& target)
{
    // IEEE 802.3 has 40 Gb/s on four lanes of 10, however fast the lanes could be.
    const uint64_t lanes =
        rate == 40'000'000'000 ? 4 : DivideUp(rate * target.lanesPerPort, target.portRate.value());
    return std::min<uint64_t>(uint64_t{1} << CeilLog2(std::max<uint64_t>(lanes, 1)),
                              target.lanesPerPort);
}

/// @return what is wrong with the number of @p ports, or nothing
std::string
CheckCount(const SwitchDesign& design, const Target& target, const std::vector<LinkedPort>& ports)
{
    // Without state it is all the same which pipe a port is cabled to.
    const bool byPipe = KeepsStateInPipes(*design.program);
    if (target.portsPerPipe == UNLIMITED || (!byPipe && target.pipes == UNLIMITED))
    {
        return "";
    }
    std::vector<uint64_t> lanes(design.pipes);
    for (const LinkedPort& port : ports)
    {
        lanes[byPipe ? port.number / PORTS_PER_PIPE % design.pipes : 0] +=
            target.portRate ? LanesOf(port.rate, target) : 1;
    }
    const uint64_t needed =
        DivideUp(*std::max_element(lanes.begin(), lanes.end()), target.lanesPerPort);
    const uint64_t present = uint64_t{target.portsPerPipe} * (byPipe ? 1 : target.pipes);
    if (needed <= present)
    {
        return "";
    }
    return Concat(byPipe ? "the links that share its registers take " : "its links take ",
                  needed,
                  byPipe ? " ports, and a pipe of " : " ports, and ",
                  target.name,
                  " has ",
                  present,
                  "; use fewer or slower links, or more switches");
}

/// @return which two ports share state that the chip keeps apart, or nothing
std::string
CheckPipes(const SwitchDesign& design, const Target& target, const std::vector<LinkedPort>& ports)
{
    if (target.portsPerPipe == UNLIMITED || !KeepsStateInPipes(*design.program))
    {
        return "";
    }
    std::vector<uint32_t> numbers = design.entries.loopbackPorts;
    for (const LinkedPort& port : ports)
    {
        numbers.push_back(port.number);
    }
    // The engine has registers for each of its pipes, but in v1model one meter for all.
    const bool hasMeters = !design.program->meters.empty() && !IsTofino(*design.program);
    std::map<uint32_t, uint32_t> firstOfPipe;
    for (const uint32_t number : numbers)
    {
        const uint32_t pipe = number / PORTS_PER_PIPE;
        const uint32_t first =
            firstOfPipe.emplace(hasMeters ? 0 : pipe % design.pipes, number).first->second;
        if (first / PORTS_PER_PIPE != pipe)
        {
            return Concat("ports ",
                          first,
                          " and ",
                          number,
                          " are in different pipes of ",
                          target.name,
                          ", which share no ",
                          hasMeters ? "meters" : "registers",
                          "; number the ports that must share them below ",
                          PORTS_PER_PIPE);
        }
    }
    return "";
}

} // namespace

std::vector<LinkedPort>
PortsOf(const Topology& topology, const std::string& name, const Entries& entries)
{
    std::vector<LinkedPort> ports;
    if (const std::optional<NodeId> node = topology.Find(name))
    {
        for (const TopologyPort& port : topology.GetNode(*node).ports)
        {
            ports.push_back(
                {DevicePort(entries, port.number), topology.GetLinks()[port.link].spec.rate});
        }
    }
    return ports;
}

bool
KeepsStateInPipes(const Program& program)
{
    return !program.registers.empty() || !program.meters.empty();
}

std::vector<Violation>
CheckPorts(const SwitchDesign& design, const Target& target, const std::vector<LinkedPort>& ports)
{
    std::vector<Violation> violations;
    const auto refuse = [&](const char* limit, const std::string& problem) {
        if (!problem.empty())
        {
            violations.push_back({limit, Concat("switch ", Quote(design.name), ": ", problem), {}});
        }
    };
    if (design.pipes > target.pipes)
    {
        refuse(PIPES_LIMIT,
               Concat(target.name, " has ", target.pipes, " pipe(s), not ", design.pipes));
    }
    const std::string tooMany = CheckCount(design, target, ports);
    // Too many ports run past a pipe's numbers without asking for another pipe.
    refuse(PIPES_LIMIT, tooMany.empty() ? CheckPipes(design, target, ports) : "");
    refuse("chip.ports_per_pipe", tooMany);
    uint64_t fastest = 0;
    for (const LinkedPort& port : ports)
    {
        fastest = std::max(fastest, port.rate);
    }
    if (target.portRate && fastest > *target.portRate)
    {
        refuse("chip.port_rate",
               Concat("it has a link of ",
                      FormatGigabits(fastest),
                      ", and the ports of ",
                      target.name,
                      " reach ",
                      FormatGigabits(*target.portRate)));
    }
    return violations;
}

void
RequirePorts(const SwitchDesign& design, const Target& target, const Topology& topology)
{
    const auto violations =
        CheckPorts(design, target, PortsOf(topology, design.name, design.entries));
    if (!violations.empty())
    {
        throw FitError(ToString(violations.front()));
    }
}

} // namespace ns3::innet::pisa
