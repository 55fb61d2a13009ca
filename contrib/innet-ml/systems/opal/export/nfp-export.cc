// SPDX-License-Identifier: GPL-2.0-only

#include "nfp-firmware.h"
#include "nfp-notes.h"

#include "ns3/cli-export-files.h"
#include "ns3/cli-export-target.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/opal-capture.h"
#include "ns3/opal-files.h"
#include "ns3/opal-packets.h"
#include "ns3/opal-program.h"
#include "ns3/p4-printer.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr const char* CONFIGURE_SCRIPT =
#include "nfp-configure.sh.inc"
    ;

/// @return the object of @p objects that is called @p name
template <typename Named>
const Named&
FindNamed(const std::vector<Named>& objects, const std::string& name)
{
    const auto found = std::find_if(objects.begin(), objects.end(), [&](const Named& one) {
        return one.name == name;
    });
    if (found == objects.end())
    {
        throw InputError("the NIC's entries name " + Quote(name) + ", which its program lacks");
    }
    return *found;
}

/// @return a value as the run-time environment takes it; physical ports are p0, p1, ...
Document
DescribeValue(const pisa::Value& value, const std::string& name)
{
    return Document::Map({{"value", (EndsWith(name, "port") ? "p" : "") + value.ToString()}});
}

Document
DescribeRule(const pisa::Program& program, const pisa::TableEntry& entry, const std::string& name)
{
    const pisa::Table& table = FindNamed(program.tables, entry.table);
    const pisa::Action& action = FindNamed(program.actions, entry.action);
    Document rule = Document::Map({{"name", name}});
    Document& match = rule.Set("match", Document::Map());
    for (size_t key = 0; key < entry.keys.size(); ++key)
    {
        if (entry.keys[key].form != pisa::Match::EXACT)
        {
            throw InputError("table " + Quote(entry.table) +
                             ": only exact matches can be written as NFP rules");
        }
        match.Set(table.keys.at(key).name,
                  DescribeValue(entry.keys[key].value, table.keys[key].name));
    }
    Document call = Document::Map({{"type", NFP_CONTROL + action.name}});
    Document data = Document::Map();
    for (size_t arg = 0; arg < entry.args.size(); ++arg)
    {
        data.Set(action.parameters.at(arg).name,
                 DescribeValue(entry.args[arg], action.parameters[arg].name));
        call.Set("data", data);
    }
    rule.Set("action", call);
    return rule;
}

Document
DescribeRules(const pisa::Program& program, const pisa::Entries& entries)
{
    Document tables = Document::Map();
    for (const pisa::Table& table : program.tables)
    {
        Document rules = Document::List();
        for (const pisa::TableEntry& entry : entries.tables)
        {
            if (entry.table == table.name)
            {
                rules.Append(
                    DescribeRule(program, entry, Concat(table.name, "_", rules.GetItems().size())));
            }
        }
        tables.Set(NFP_CONTROL + table.name, Document::Map({{"rules", rules}}));
    }
    return Document::Map({{"tables", tables}});
}

/// Writes the control tool's JSON, the control packets, the P4 program with its rules, the
/// firmware's sizes, and states to test the card with.
std::vector<std::string>
WriteNfpAgent(const Document& agent, const std::string& prefix, OutputFolder& folder)
{
    const OpalBuild build = ReadOpalBuild(agent);
    const OpalConfig config = ReadOpalConfig(agent);
    folder.Write(prefix + "setup.json", DescribeSetup(config.setup).ToJson());
    folder.Write(prefix + "tiling.json", DescribeTiling(config.tiling).ToJson());
    folder.Write(prefix + "policy.json", FormatPolicy(config));
    WriteAgentCapture(folder.Stage(prefix + "control.pcap"), EncodeConfig(config), NFP_PACKET_GAP);
    folder.Write(prefix + "opal-build.h", FormatFirmwareSizes(build.limits));
    folder.Write(prefix + "configure.sh", CONFIGURE_SCRIPT);
    const std::vector<NfpTest> tests = MakeNfpTests(config);
    for (const NfpTest& test : tests)
    {
        WriteNfpTest(test, prefix, folder);
    }
    const pisa::Program path = MakeOpalProgram();
    folder.Write(prefix + "opal.p4cfg", DescribeRules(path, MakeOpalEntries()).ToJson());
    folder.Write(prefix + "opal.p4", P4Printer(path, P4Architecture::V1MODEL).PrintProgram());
    folder.Write(prefix + "README.md", FormatNfpReadme(build, config, tests));

    std::vector<std::string> notices = NoticeUntrained(config.policy);
    for (std::string& slip : ListSlips(build, config))
    {
        notices.push_back(std::move(slip));
    }
    notices.emplace_back(NFP_UNTESTED);
    return notices;
}

std::vector<std::string>
ExportOpal(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    return WriteNfpAgent(design.At("opal"), "", folder);
}

std::vector<std::string>
ExportOpalAgents(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    return ExportEachAgent(design.At("opal_agents"),
                           [&](const Document& agent, const std::string& prefix) {
                               return WriteNfpAgent(agent, prefix, folder);
                           });
}

const Registered<ExportTarget> NFP_TARGETS(
    {{"nfp", "opal", "An OPaL agent for a Netronome SmartNIC", ExportOpal},
     {"nfp", "opal_agents", "The same, of any scenario's agents", ExportOpalAgents}});

} // namespace

} // namespace ns3::innet
