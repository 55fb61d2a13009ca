// SPDX-License-Identifier: GPL-2.0-only

#include "nfp-notes.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"
#include "ns3/innet-output-folder.h"
#include "ns3/opal-capture.h"
#include "ns3/opal-files.h"
#include "ns3/opal-packets.h"
#include "ns3/opal-presets.h"
#include "ns3/p4-printer.h"
#include "ns3/pisa-json.h"
#include "ns3/rl-frame.h"
#include "ns3/rl-random-states.h"
#include "ns3/rl-sarsa.h"

#include <algorithm>
#include <cctype>

namespace ns3::innet
{

namespace
{

constexpr size_t TEST_STATES = 64;

/// Longer than the card takes for any packet, so that its ten buffers never run out.
constexpr Picoseconds PACKET_GAP = MILLISECOND;

/// @return a state to warm up with, the two corners of the state space, and random states
std::vector<StateVector>
MakeTestStates(const OpalSetup& setup)
{
    std::vector<StateVector> states{setup.mins, setup.mins, setup.maxes};
    RandomStates source(GetSpace(setup), 0, 0);
    while (states.size() < TEST_STATES)
    {
        states.push_back(Quantise(source.Observe(), setup.sarsa.format));
    }
    return states;
}

void
WriteTest(const OpalConfig& config, OutputFolder& folder)
{
    OpalSetup setup = MakeGreedy(config.setup);
    setup.writeActions = true;
    const FixedFormat format = setup.sarsa.format;
    SarsaAgent agent(MakeTileCoding(setup, config.tiling), setup.sarsa, 0);
    agent.SetPolicy(config.policy);

    std::vector<std::string> columns;
    columns.reserve(setup.mins.size());
    for (size_t dim = 0; dim < setup.mins.size(); ++dim)
    {
        columns.push_back(Concat("s", dim));
    }
    columns.emplace_back("expected_action");
    CsvWriter table(folder.Stage("test/states.csv"), columns);
    std::vector<AgentPayload> payloads{EncodeSetup(setup)};
    std::vector<std::string> raw;
    for (const StateVector& state : MakeTestStates(setup))
    {
        const uint32_t action = agent.Act(state);
        for (const int32_t value : state)
        {
            table.AddCell(format.ToDouble(value));
        }
        // The first action may be a random one; see MakeGreedy.
        const Document expected = raw.empty() ? Document() : Document(action);
        table.AddRow(expected.IsNull() ? "" : expected.ToText());
        raw.push_back(Document::Map({{"state", Document::ListOf(state)}, {"action", expected}})
                          .ToJson(false));
        payloads.push_back(EncodeState(state, format));
    }
    table.Close();
    folder.Write("test/states.json",
                 "{\"format\": 1, \"states\": [\n" + Join(raw, ",\n") + "\n]}\n");
    folder.Write("test/setup.json", DescribeSetup(setup).ToJson());
    WriteAgentCapture(folder.Stage("test/states.pcap"), payloads, PACKET_GAP);
}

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
DescribeRules(const pisa::SwitchDesign& path)
{
    Document tables = Document::Map();
    for (const pisa::Table& table : path.program->tables)
    {
        Document rules = Document::List();
        for (const pisa::TableEntry& entry : path.entries.tables)
        {
            if (entry.table == table.name)
            {
                rules.Append(DescribeRule(*path.program,
                                          entry,
                                          Concat(table.name, "_", rules.GetItems().size())));
            }
        }
        tables.Set(NFP_CONTROL + table.name, Document::Map({{"rules", rules}}));
    }
    return Document::Map({{"tables", tables}});
}

std::string
FormatConstants(const OpalBuild& build)
{
    const OpalLimits& limits = build.limits;
    std::vector<std::pair<std::string, uint64_t>> constants{
        {"BUILD_FORMAT", 1},
        {"DESIGN_COOP", build.design == OpalDesign::COOP},
        {"SCHEDULER_BALANCED", build.scheduler == OpalScheduler::BALANCED},
        {"SCHEDULER_NAIVE", build.scheduler == OpalScheduler::NAIVE},
        {"SCHEDULER_STRIDE", build.scheduler == OpalScheduler::STRIDE},
        {"WORKERS", build.workers},
        {"VALUE_BITS", build.bits},
        {"MAX_ACTIONS", limits.actions},
        {"MAX_TILINGS_PER_SET", limits.tilingsPerSet},
        {"MAX_TILES_PER_DIM", limits.tilesPerDim},
        {"MAX_STATE_DIMS", limits.stateDims},
        {"MAX_TRACES", limits.traces},
        {"MAX_REWARDS", limits.rewards},
        {"RING_SLOTS", limits.ringSlots},
        {"DSCP", AGENT_DSCP}};
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        std::string memory = ToString(OPAL_TIER_MEMORY[tier]);
        std::transform(memory.begin(), memory.end(), memory.begin(), ::toupper);
        constants.emplace_back(memory + "_MAX_SETS", limits.sets[tier]);
        constants.emplace_back(memory + "_MAX_SET_DIMS", limits.setDims[tier]);
        constants.emplace_back(memory + "_VALUES", limits.GetCapacity(tier));
    }
    std::string text = "/* What OPaL's firmware must be compiled with for this design. Written by "
                       "innet export. */\n"
                       "#ifndef OPAL_BUILD_H\n#define OPAL_BUILD_H\n\n#include <stdint.h>\n\n";
    for (const auto& [name, value] : constants)
    {
        text += Concat("#define OPAL_", name, " ", value, "\n");
    }
    return Concat(text, "\ntypedef int", build.bits, "_t opal_value_t;\n\n#endif\n");
}

/// Writes the control tool's JSON, the control packets, the P4 program with its rules, the build
/// constants, and states to test the card with.
std::vector<std::string>
ExportNfp(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    const OpalBuild build = ReadOpalBuild(design.At("opal"));
    const OpalConfig config = ReadOpalConfig(design.At("opal"));
    folder.Write("setup.json", DescribeSetup(config.setup).ToJson());
    folder.Write("tiling.json", DescribeTiling(config.tiling).ToJson());
    folder.Write("policy.json", FormatPolicy(config));
    WriteAgentCapture(folder.Stage("control.pcap"), EncodeConfig(config), PACKET_GAP);
    folder.Write("opal-build.h", FormatConstants(build));
    WriteTest(config, folder);

    const std::vector<pisa::SwitchDesign> paths = pisa::ReadSwitches(design.At("switches"));
    if (paths.size() != 1)
    {
        design.At("switches").Fail("expected the NIC's packet path alone");
    }
    folder.Write("opal.p4cfg", DescribeRules(paths.front()).ToJson());
    folder.Write("opal.p4",
                 P4Printer(*paths.front().program, P4Architecture::V1MODEL).PrintProgram());

    std::vector<std::string> notices = ListSlips(build, config);
    folder.Write("README.md", FormatNfpReadme(build, notices));
    notices.emplace_back(NFP_UNTESTED);
    return notices;
}

const Registered<ExportTarget> NFP_TARGET(
    {{"nfp", "opal", "An OPaL agent for a Netronome SmartNIC", ExportNfp}});

} // namespace

} // namespace ns3::innet
