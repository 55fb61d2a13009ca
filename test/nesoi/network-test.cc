// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-fixtures.h"

#include "ns3/double.h"
#include "ns3/nesoi-helper.h"
#include "ns3/pisa-engine.h"
#include "ns3/simulator.h"

#include <cmath>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

using testing::HasSubstr;
using Results = std::vector<InferenceClient::Result>;

void
Keep(Results* results, const InferenceClient::Result& result)
{
    results->push_back(result);
}

/// Runs the samples in ns-3, and expects every answer to be the reference's.
Results
Simulate(const TrainedModel& model,
         const Deployment& deployment,
         const EthernetHelper& links = {},
         Picoseconds jitter = 0)
{
    Results results;
    {
        Network network(deployment.topology, links);
        network.AssignStreams(0);
        NesoiHelper(model, deployment)
            .Install(network, jitter)
            ->TraceConnectWithoutContext("Answer", MakeBoundCallback(&Keep, &results));
        Simulator::Run();
    }
    Simulator::Destroy();
    for (const auto& result : results)
    {
        EXPECT_EQ(result.outputs, model.expected[result.sample]) << "sample " << result.sample;
    }
    return results;
}

class NesoiForms : public testing::TestWithParam<std::tuple<const char*, SumsIn>>
{
  protected:
    NesoiForms()
    {
        std::tie(m_options.target, m_options.sums) = GetParam();
    }

    Options m_options;
    TemporaryFolder m_folder;
};

INSTANTIATE_TEST_SUITE_P(All,
                         NesoiForms,
                         testing::Combine(testing::Values("bmv2", "tofino"),
                                          testing::Values(SumsIn::REGISTERS, SumsIn::PACKET)));

TEST_P(NesoiForms, RandomModelsEqualTheReferenceBitForBit)
{
    std::mt19937_64 random(5);
    for (m_options.seed = 0; m_options.seed < 24; ++m_options.seed)
    {
        const std::string source = WriteRandomNetwork(random);
        SCOPED_TRACE(source);
        m_options.precision = {m_options.seed % 2 == 0 ? 16U
                                                       : 2 + static_cast<unsigned>(random() % 15),
                               6};
        m_options.neuronsPerSwitch = m_options.seed % 3 == 0 ? std::optional(1U) : std::nullopt;
        m_options.topology = m_options.seed % 3 == 2 ? "fat-tree:4" : "auto";
        m_options.slots = 1U << m_options.seed % 7;
        const TrainedModel model = LoadModel(Check(source), m_options);
        EXPECT_EQ(Simulate(model, Deploy(model, m_options)).size(), model.expected.size());
    }
}

TEST_P(NesoiForms, AnyAssignmentWorks)
{
    std::mt19937_64 random(9);
    const bool limited = m_options.target == "tofino";
    for (m_options.seed = 0; m_options.seed < 10; ++m_options.seed)
    {
        const TrainedModel model =
            LoadModel(Check(limited ? WriteNetwork({2, 2, 2}) : WriteRandomNetwork(random)),
                      m_options);
        std::vector<std::string> switches(limited ? 12 : 3);
        for (size_t i = 0; i < switches.size(); ++i)
        {
            switches[i] = Concat("s", i);
        }
        m_options.assignment =
            m_folder.Write("a.json", WriteRandomAssignment(model.network, switches, random));
        EXPECT_EQ(Simulate(model, Deploy(model, m_options)).size(), model.expected.size());
    }
}

TEST_P(NesoiForms, FaultsLoseSamplesButNeitherSpoilNorBlockThem)
{
    m_options.slots = 4;
    const TrainedModel model = LoadModel(Check(WriteNetwork({3, 4, 2})), m_options);
    const Deployment deployment = Deploy(model, m_options);
    EthernetHelper links;
    links.SetChannelAttribute("Duplicate", DoubleValue(0.1));
    links.SetChannelAttribute("Jitter", TimeValue(MicroSeconds(5)));
    EXPECT_EQ(Simulate(model, deployment, links, 5 * MICROSECOND).size(), 100U)
        << "duplicates lose nothing";

    // A sample needs each of its crossings. The tree: 1 + 2 to the inputs, 3 * 4 + 2 to the hidden
    // layer, 4 * 3 to the outputs, and 2 * 2 back.
    const double crossings = m_options.sums == SumsIn::PACKET ? 11 : 33;
    const double survives = std::pow(0.99, crossings);
    EthernetHelper lossy;
    lossy.SetChannelAttribute("Loss", DoubleValue(0.01));
    const Results results = Simulate(model, deployment, lossy);
    EXPECT_NEAR(results.size(), 100 * survives, 4 * std::sqrt(100 * survives * (1 - survives)));
    EXPECT_LT(results.size(), 100U);
}

TEST(NesoiNetwork, OneSampleTakesTheTimeOfItsLinksAndPipelines)
{
    Options options;
    options.sums = SumsIn::PACKET;
    options.target = "tofino";
    options.slots = 1;
    const TrainedModel model = LoadModel(Check(WriteNetwork({1, 2, 1})), options);
    const Deployment deployment = Deploy(model, options);
    ASSERT_EQ(deployment.switches.size(), 4U);
    // Host, s1 to s4, s1, host: six links. Frames stay under 64 bytes but for the sums pushed in.
    Picoseconds least = 6 * (MICROSECOND + (8 + 64) * 80);
    for (const size_t site : {0, 1, 2, 3, 0})
    {
        least += deployment.switches[site].fit.ingressLatency +
                 deployment.switches[site].fit.egressLatency;
    }
    const InferenceClient::Result first = Simulate(model, deployment).front();
    EXPECT_GE(first.answered - first.sent, least);
    EXPECT_LE(first.answered - first.sent, least + 6 * 8 * 80);
}

TEST(NesoiNetwork, TheTimeoutCanBeSetOnAnInstalledClient)
{
    const TrainedModel model = LoadModel(Check(WriteNetwork({1, 2, 1})), {});
    const Deployment deployment = Deploy(model, {});
    Results results;
    {
        const Network network(deployment.topology);
        const Ptr<InferenceClient> client = NesoiHelper(model, deployment).Install(network);
        client->TraceConnectWithoutContext("Answer", MakeBoundCallback(&Keep, &results));
        client->SetAttribute("Timeout", TimeValue(MicroSeconds(1)));
        EXPECT_EQ(client->GetTimeout(), MICROSECOND);
        Simulator::Run();
    }
    Simulator::Destroy();
    EXPECT_EQ(results.size(), 0U) << "the first link alone takes a microsecond";
}

// With no timers in the way, packets of many samples meet in two slots in any order, and again.
TEST(NesoiNetwork, NoOrderOfArrivalGivesAWrongSum)
{
    Options options;
    options.slots = 2;
    const TrainedModel model = LoadModel(Check(WriteNetwork({3, 2, 1})), options);
    const Deployment deployment = Deploy(model, options);
    const PacketFormat format(model, deployment);
    std::map<NodeId, pisa::Engine> engines;
    for (const Site& site : deployment.switches)
    {
        engines.try_emplace(site.node, site.design.program).first->second.Load(site.design.entries);
    }
    std::mt19937_64 random(1);
    std::vector<std::pair<NodeId, Bytes>> flying;
    std::set<uint32_t> answered;
    const auto deliverOne = [&](bool faults) {
        std::swap(flying[random() % flying.size()], flying.back());
        const auto [node, bytes] = flying.back();
        flying.resize(flying.size() - (faults && random() % 8 == 0 ? 0 : 1)); // a duplicate stays
        if (node == deployment.host)
        {
            const Answer answer = format.Unpack(bytes.data(), bytes.size()).value();
            EXPECT_EQ(answer.values, model.expected[answer.number % 100]);
            answered.insert(answer.number);
        }
        else if (!faults || random() % 50 != 0)
        {
            for (const pisa::Departure& out : engines.at(node).Process(bytes, 1))
            {
                flying.emplace_back(deployment.topology.GetNode(node).FindPort(out.port)->peer,
                                    out.bytes);
            }
        }
    };
    for (uint32_t number = 1; number <= 2000; ++number)
    {
        const bool faults = number < 1990;
        flying.emplace_back(deployment.switches[0].node, format.Pack(number % 100, number)[0]);
        for (size_t steps = faults ? random() % 50 : SIZE_MAX; steps > 0 && !flying.empty();
             --steps)
        {
            deliverOne(faults);
        }
    }
    EXPECT_GT(answered.size(), 200U);
    EXPECT_LT(answered.size(), 1900U);
    EXPECT_EQ(std::distance(answered.upper_bound(1990), answered.end()), 10)
        << "no slot stays blocked";
}

TEST(NesoiNetwork, FramesThatTheParserDeniesAreNotClassified)
{
    Options options;
    options.neuronsPerSwitch.reset();
    const TrainedModel model =
        LoadModel(ReadProgram({GetSourcePath("test/nesoi/programs/every-construct.nesoi")}),
                  options);
    for (const SumsIn sums : {SumsIn::REGISTERS, SumsIn::PACKET})
    {
        options.sums = sums;
        const Deployment deployment = Deploy(model, options);
        ASSERT_EQ(deployment.switches.size(), 1U);
        pisa::Engine engine(deployment.switches[0].design.program);
        engine.Load(deployment.switches[0].design.entries);
        const PacketFormat format(model, deployment);
        const Bytes frame = format.Pack(0, 1)[0];
        Bytes denied = frame;
        denied[22 + 14] |= 0xf0; // control.table
        Bytes untagged = frame;
        untagged[22 + 12] = 0;
        EXPECT_TRUE(engine.Process(denied, 1).empty());
        EXPECT_TRUE(engine.Process(untagged, 1).empty());
        const Bytes answer = engine.Process(frame, 1).at(0).bytes;
        EXPECT_EQ(format.Unpack(answer.data(), answer.size())->values[0], model.expected[0][0]);
    }
}

TEST(NesoiNetwork, OurOwnTopologyKeepsToThePortsOfOnePipe)
{
    Options options;
    const TrainedModel model = LoadModel(Check(WriteNetwork({4, 16, 3})), options);
    for (const char* target : {"tofino", "tofino2"})
    {
        options.target = target;
        EXPECT_THAT(Deploy(model, options).notices, testing::IsEmpty()) << target;
    }
}

TEST(NesoiNetwork, TofinoHoldsOnlyWhatFits)
{
    Options options;
    options.target = "tofino";
    options.neuronsPerSwitch.reset();
    const TrainedModel model = LoadModel(Check(WriteNetwork({8, 40, 4})), options);
    const Deployment packed = Deploy(model, options);
    EXPECT_NO_THROW(RequireFit(packed));
    EXPECT_THAT(packed.switches.size(), testing::AllOf(testing::Gt(2U), testing::Lt(12U)));
    for (const Site& site : packed.switches)
    {
        EXPECT_LT(site.fit.stages.size(), 12U) << site.name;
    }
    options.topology = "star";
    EXPECT_THAT(GetInputError([&] { Deploy(model, options); }),
                HasSubstr("too few switches: its 1 hold"));

    const TemporaryFolder folder;
    std::mt19937_64 random(1);
    options.assignment =
        folder.Write("a.json", WriteRandomAssignment(model.network, {"s0"}, random));
    EXPECT_THAT(GetInputError([&] { RequireFit(Deploy(model, options)); }),
                HasSubstr("does not fit: switch 's0'"));
}

} // namespace

} // namespace ns3::innet::nesoi
