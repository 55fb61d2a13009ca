// SPDX-License-Identifier: GPL-2.0-only

#include "nfp-acceptance.h"

#include "ns3/cli-export-files.h"
#include "ns3/innet-csv.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/opal-capture.h"
#include "ns3/opal-files.h"
#include "ns3/opal-packets.h"
#include "ns3/opal-presets.h"
#include "ns3/rl-random-states.h"
#include "ns3/rl-sarsa.h"

#include <algorithm>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr size_t LEAST_TEST_STATES = 64;
constexpr size_t TRIES_FOR_AN_ACTION = 400; ///< Random states, in the search for each.
constexpr size_t MOST_TRIES = 40'000;
constexpr uint64_t POLICY_TRIES = 16;

using ActionSet = std::set<uint32_t>;

ActionSet
ListExpected(const NfpTest& test)
{
    return {test.actions.begin() + 1, test.actions.end()};
}

/// Takes a state to warm up with, the two corners of the space, one state for each action that it
/// can find, and random ones.
NfpTest
ChooseStates(const OpalConfig& config)
{
    NfpTest test;
    test.config = config;
    OpalSetup& setup = test.config.setup;
    setup = MakeGreedy(setup);
    setup.writeActions = true;
    SarsaAgent agent(MakeTileCoding(setup, config.tiling), setup.sarsa, 0);
    agent.SetPolicy(config.policy);
    for (const StateVector& state : {setup.mins, setup.mins, setup.maxes})
    {
        test.states.push_back(state);
        test.actions.push_back(agent.Act(state));
    }
    ActionSet seen = ListExpected(test);
    RandomStates source(GetSpace(setup), 0, 0);
    size_t tries = std::min(TRIES_FOR_AN_ACTION * setup.actions, MOST_TRIES);
    for (bool searching = true; searching || test.states.size() < LEAST_TEST_STATES;)
    {
        const StateVector state = Quantise(source.Observe(), setup.sarsa.format);
        const uint32_t action = agent.Act(state);
        if (seen.insert(action).second || !searching)
        {
            test.states.push_back(state);
            test.actions.push_back(action);
        }
        searching = searching && seen.size() < setup.actions && --tries > 0;
    }
    return test;
}

/// @return Random weights, small enough for any sum, under which no action of @p done ever wins.
std::vector<int32_t>
MakeTestPolicy(const OpalConfig& config, const ActionSet& done, uint64_t seed)
{
    const TileCoder coder(MakeTileCoding(config.setup, config.tiling));
    const size_t tasks = coder.GetTasks().size();
    const size_t firstTaskEnd = tasks > 1 ? coder.GetTasks()[1].start : coder.GetPolicySize();
    const uint64_t largest = std::max<uint64_t>(config.setup.sarsa.format.Max() / tasks / 2, 1);
    std::vector<int32_t> policy(coder.GetPolicySize());
    for (size_t i = 0; i < policy.size(); ++i)
    {
        const int32_t losing = i < firstTaskEnd ? -1 : 0;
        policy[i] = done.count(i % config.setup.actions) != 0
                        ? losing
                        : static_cast<int32_t>(SplitMix(seed, i) % (largest + 1));
    }
    return policy;
}

/// @return A test with a policy of its own, which expects many of the actions outside @p done.
NfpTest
BringPolicy(OpalConfig config, const ActionSet& done)
{
    std::optional<NfpTest> best;
    const uint64_t tries = done.empty() ? POLICY_TRIES : 1;
    for (uint64_t seed = 0; seed < tries; ++seed)
    {
        config.policy = MakeTestPolicy(config, done, seed);
        NfpTest test = ChooseStates(config);
        if (!best || ListExpected(test).size() > ListExpected(*best).size())
        {
            best = std::move(test);
        }
        if (ListExpected(*best).size() == config.setup.actions)
        {
            break;
        }
    }
    return *best;
}

void
WriteStateTable(const NfpTest& test, const std::string& path)
{
    std::vector<std::string> columns;
    columns.reserve(test.states[0].size() + 1);
    for (size_t dim = 0; dim < test.states[0].size(); ++dim)
    {
        columns.push_back(Concat("s", dim));
    }
    columns.emplace_back("expected_action");
    CsvWriter table(path, columns);
    for (size_t i = 0; i < test.states.size(); ++i)
    {
        for (const int32_t value : test.states[i])
        {
            table.AddCell(test.config.setup.sarsa.format.ToDouble(value));
        }
        // The first action may be a random one; see MakeGreedy.
        table.AddRow(i == 0 ? "" : Concat(test.actions[i]));
    }
    table.Close();
}

} // namespace

std::vector<NfpTest>
MakeNfpTests(const OpalConfig& config)
{
    std::optional<NfpTest> own;
    if (NoticeUntrained(config.policy).empty())
    {
        own = ChooseStates(config);
        own->ownPolicy = true;
        const bool complete = ListExpected(*own).size() == config.setup.actions;
        own->folder = complete ? "test" : "test/trained";
        if (complete)
        {
            return {*own};
        }
    }
    std::vector<NfpTest> tests;
    for (ActionSet done; done.size() < config.setup.actions;)
    {
        NfpTest& test = tests.emplace_back(BringPolicy(config, done));
        test.folder = tests.size() == 1 ? "test" : Concat("test/", tests.size());
        done.merge(ListExpected(test));
    }
    if (own)
    {
        tests.push_back(*own);
    }
    return tests;
}

void
WriteNfpTest(const NfpTest& test, const std::string& prefix, OutputFolder& folder)
{
    const std::string in = Concat(prefix, test.folder, "/");
    const OpalSetup& setup = test.config.setup;
    std::vector<AgentPayload> payloads{EncodeSetup(setup)};
    if (!test.ownPolicy)
    {
        payloads = EncodeConfig(test.config);
        folder.Write(in + "policy.json", FormatPolicy(test.config));
    }
    std::vector<std::string> states;
    std::string actions;
    for (size_t i = 0; i < test.states.size(); ++i)
    {
        const Document action = i == 0 ? Document() : Document(test.actions[i]);
        states.push_back(
            Document::Map({{"state", Document::ListOf(test.states[i])}, {"action", action}})
                .ToJson(false));
        actions += i == 0 ? "" : action.ToText() + "\n";
        payloads.push_back(EncodeState(test.states[i], setup.sarsa.format));
    }
    WriteStateTable(test, folder.Stage(in + "states.csv"));
    folder.Write(in + "states.json",
                 "{\"format\": 1, \"states\": [\n" + Join(states, ",\n") + "\n]}\n");
    folder.Write(in + "actions.txt", actions);
    folder.Write(in + "setup.json", DescribeSetup(setup).ToJson());
    WriteAgentCapture(folder.Stage(in + "states.pcap"), payloads, NFP_PACKET_GAP);
}

} // namespace ns3::innet
