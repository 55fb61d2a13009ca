// SPDX-License-Identifier: GPL-2.0-only

#include "verilog-agent.h"

#include "verilog-files.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/rl-frame.h"
#include "ns3/rl-policy-file.h"

#include <fmt/core.h>

namespace ns3::innet
{

namespace
{

/// The modules that only a network agent has.
constexpr std::pair<const char*, const char*> AGENT_FILES[] = {
    {
        "qtaccel_agent.v",
#include "qtaccel_agent.v.inc"
    },
    {
        "qtaccel_receive.v",
#include "qtaccel_receive.v.inc"
    },
    {
        "qtaccel_learner.v",
#include "qtaccel_learner.v.inc"
    },
    {
        "qtaccel_keyed.v",
#include "qtaccel_keyed.v.inc"
    },
    {
        "qtaccel_answer.v",
#include "qtaccel_answer.v.inc"
    },
};

constexpr const char* AGENT_DEFINES =
#include "qtaccel-agent.vh.in.inc"
    ;

constexpr const char* AGENT_BINS =
#include "qtaccel_bins.v.in.inc"
    ;

constexpr const char* AGENT_README =
#include "qtaccel-agent.md.in.inc"
    ;

/// What the scripts and the README say of an agent.
const TemplateValues AGENT_PASSAGES = {
    {"TOP", "qtaccel_agent"},
    {"WRAPPER", "qtaccel_agent"},
    {"CLOCK", "aclk"},
    {"BUSES", "s_axi s_axis m_axis"},
    {"OWN_DEFINES", AGENT_DEFINES},
    {"TESTS", "test-axi"},
    {"CORE_TEST", ""},
    {"ACCEPTANCE",
     "restart memtest load policy.txt start \\\n"
     "  exchange test/requests.pcap test/answers.pcap stop check test/q.txt \\\n"
     "  restart load policy.txt learn 1 epsilon 0.5 start \\\n"
     "  exchange test/requests.pcap test/learning-answers.pcap stop check test/learning-q.txt"},
    {"TITLE", "A network agent"},
    {"SUMMARY",
     "@ALGORITHM@ over @STATES@ states and @ACTIONS@ actions, with @Q_BITS@-bit values. "
     "@TRAINING@"},
    {"TEST",
     "sends it states and rewards, with random stalls, and compares each answer and the Q table "
     "with the simulator's"},
    {"FILES",
     "| `qtaccel_agent.v` | the agent, with an AXI4-Stream each way and an AXI4-Lite slave |\n"
     "| `policy.txt`, `policy.json` | its Q table, for the host program and for `innet` |\n"
     "| `test/` | frames, and the simulator's answers and Q tables |\n"},
    {"EXAMPLE", "restart load policy.txt start"},
    {"MORE", AGENT_README}};

void
RefuseModelOnlyAgent(const QtaccelAgentSettings& settings)
{
    if (!settings.learning.exactMax)
    {
        throw InputError("a network agent's Verilog has only the exact maximum");
    }
    const size_t bytes =
        EncodeAction({StateVector(settings.bins.size()), 0, 0}, settings.packetFormat).size();
    if (settings.bins.empty() || bytes > AGENT_MAX_PAYLOAD)
    {
        throw InputError("a network agent's state needs at least one value, and must fit a frame");
    }
}

TemplateValues
ListAgentValues(const QtaccelAgent& agent, const FpgaProfile& profile)
{
    const QtaccelAgentSettings& settings = agent.GetSettings();
    const FpgaUse use = FitFpga(settings.GetNeeds(profile), profile);
    const VerilogShape shape{true, 1, settings.CountStates(), settings.space.actions, 1};
    TemplateValues values = ListVerilogValues(shape, settings.learning, profile, use);
    values.insert(values.end(), AGENT_PASSAGES.begin(), AGENT_PASSAGES.end());
    const bool keyed = settings.stateKey.kind == KeySource::FIELD;
    values.insert(
        values.end(),
        {{"TRAINING", DescribeTraining(agent.GetPolicy())},
         {"MAC", fmt::format("{:012x}", VERILOG_AGENT_MAC)},
         {"DIMENSIONS", Concat(settings.bins.size())},
         {"VALUE_BITS", Concat(8 * settings.packetFormat.Bytes())},
         {"VALUE_FRACTION_BITS", Concat(settings.packetFormat.fractionBits)},
         {"KEY",
          keyed ? Concat("Value ", settings.stateKey.body, ", counted from 0, is the flow's key.")
                : "All states are one flow's."},
         {"TRACE_INDEX_BITS", Concat(settings.GetTraceBits())},
         {"REWARD_INDEX_BITS", Concat(settings.GetRewardBits())},
         {"KEYED_REWARDS", settings.rewardKey.kind == KeySource::SHARED ? "0" : "1"},
         {"LEARN", agent.IsLearning() ? "1" : "0"},
         {"CHANCE", Concat(agent.GetChance())},
         {"CHANCE_STEP", Concat(agent.GetChanceStep())},
         {"BINS", PrintBins(agent)}});
    return values;
}

std::vector<std::string>
ExportFpgaAgents(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    return ExportEachAgent(
        design.At("qtaccel_agents"),
        [&](const Document& map, const std::string& prefix) {
            const QtaccelAgent agent = ReadQtaccelAgent(map);
            WriteAgentVerilog(agent, ReadFpgaProfile(map.At("profile")), prefix, folder);
            std::vector<std::string> notices = NoticeUntrained(agent.GetPolicy());
            notices.emplace_back(VERILOG_UNTESTED);
            return notices;
        });
}

const Registered<ExportTarget> FPGA_AGENT_TARGET(
    {{"fpga",
      "qtaccel_agents",
      "The same with AXI4-Streams, of any scenario's agents",
      ExportFpgaAgents}});

} // namespace

void
WriteAgentVerilog(const QtaccelAgent& agent,
                  const FpgaProfile& profile,
                  const std::string& prefix,
                  OutputFolder& folder)
{
    RefuseModelOnlyAgent(agent.GetSettings());
    const TemplateValues values = ListAgentValues(agent, profile);
    VerilogFiles files = ListCommonFiles(values);
    files.insert(files.end(), std::begin(AGENT_FILES), std::end(AGENT_FILES));
    files.emplace_back("qtaccel_bins.v", FillTemplate(AGENT_BINS, values));
    files.emplace_back("policy.txt", PrintQTable(agent.GetTables()));
    const Document policy =
        DescribePolicies("table", agent.GetSettings().DescribeTableShape(), {agent.GetPolicy()});
    files.emplace_back("policy.json", policy.ToJson(false) + "\n");
    for (const auto& [name, text] : files)
    {
        folder.Write(prefix + name, text);
    }
    WriteAgentTests(agent, prefix + "test/", folder);
}

} // namespace ns3::innet
