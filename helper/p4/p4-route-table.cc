// SPDX-License-Identifier: GPL-2.0-only

#include "p4-route-table.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t PORT_BITS = 9;
constexpr uint32_t MAC_BITS = 48;

const pisa::Table&
FindRouteTable(const pisa::Program& program, const std::string& name)
{
    std::vector<std::string> names;
    std::vector<const pisa::Table*> found;
    for (const pisa::Table& table : program.tables)
    {
        names.push_back(Split(table.name, '.').back());
        if (table.name == name || EndsWith(table.name, '.' + name))
        {
            found.push_back(&table);
        }
    }
    if (found.size() != 1)
    {
        throw InputError(found.empty() ? "there is no table " + Quote(name) + Suggest(name, names)
                                       : "several tables end in " + Quote(name));
    }
    const std::vector<pisa::Key>& keys = found[0]->keys;
    if (keys.size() != 1 || keys[0].value.type.width != 32 ||
        keys[0].kind != pisa::MatchKind::LPM || found[0]->profile != pisa::NONE)
    {
        throw InputError(Quote(name) + " must have one lpm key of 32 bits, and no action profile");
    }
    return *found[0];
}

const pisa::Action&
FindForwardingAction(const pisa::Program& program, const pisa::Table& table)
{
    std::vector<const pisa::Action*> found;
    for (const pisa::Id id : table.actions)
    {
        const std::vector<pisa::Parameter>& parameters = program.actions[id].parameters;
        const auto count = [&parameters](uint32_t width) {
            return static_cast<std::size_t>(
                std::count_if(parameters.begin(), parameters.end(), [width](const auto& parameter) {
                    return parameter.type.width == width;
                }));
        };
        if (count(PORT_BITS) == 1 && count(MAC_BITS) == parameters.size() - 1)
        {
            found.push_back(&program.actions[id]);
        }
    }
    if (found.size() != 1)
    {
        throw InputError(Concat(Quote(table.name), " has ", found.size(), " actions that take ") +
                         "a port of 9 bits and else only MAC addresses; it needs exactly one");
    }
    return *found[0];
}

pisa::Value
GetArgument(const pisa::Parameter& parameter,
            const TopologyPort& port,
            const pisa::Entries& entries)
{
    if (parameter.type.width == PORT_BITS)
    {
        return pisa::DevicePort(entries, port.number);
    }
    const std::string name = ToLower(parameter.name);
    const auto has = [&name](const char* part) { return name.find(part) != std::string::npos; };
    return has("src") || has("source") || has("smac") ? port.mac : port.peerMac;
}

} // namespace

void
AddRouteEntries(pisa::Entries& entries,
                const pisa::Program& program,
                const std::string& table,
                const Routes& routes,
                NodeId node)
{
    const pisa::Table& found = FindRouteTable(program, table);
    const pisa::Action& action = FindForwardingAction(program, found);
    uint64_t turn = Routes::Hash(node, 0);
    for (const ForwardingRule& rule : routes.GetForwardingTable(node))
    {
        pisa::TableEntry entry{found.name,
                               {pisa::Match::Prefix(rule.prefix.address, rule.prefix.length)},
                               action.name};
        const TopologyPort& port = rule.ports[turn++ % rule.ports.size()];
        for (const pisa::Parameter& parameter : action.parameters)
        {
            entry.args.push_back(GetArgument(parameter, port, entries));
        }
        entry.origin = "--routes";
        entries.tables.push_back(std::move(entry));
    }
}

} // namespace ns3::innet
