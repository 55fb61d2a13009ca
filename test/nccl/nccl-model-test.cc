// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-process.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/nccl-algorithm.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <numeric>
#include <random>

namespace ns3::innet
{
namespace
{

using Kind = CollectiveKind;

constexpr uint64_t MIB = uint64_t{1} << 20;
constexpr double NIC = 50e9 * 4096 / (4096 + 82); ///< The payload of 400 Gb/s.
constexpr double NVLINK = 400e9;

/// @return An H100 host on which only links take time.
GpuHostProfile
MakeIdealHost()
{
    Document profile = LoadProfile("dgx-h100", "gpu-host");
    Document costs = profile.At("nccl");
    for (const auto& [key, value] : profile.At("nccl").GetMembers())
    {
        if (key != "choice" && key != "ll128_system_fence")
        {
            costs.Set(key, EndsWith(key, "_us") ? 0 : EndsWith(key, "_per_s") ? 1e5 : 1);
        }
    }
    profile.Set("nccl", costs);
    profile.Set("nvlink_gb_per_s", NVLINK / 1e9);
    return GpuHostProfile(profile);
}

/// All GPUs of a rail fabric, as one group.
struct Rails
{
    Rails(const GpuHostProfile& host,
          const ClusterShape& shape,
          uint32_t nodesPerLeaf = 32,
          std::optional<uint32_t> spines = {})
        : cluster(host,
                  shape,
                  MakeRailFabric(shape, {host.nicRate, 500 * NANOSECOND}, nodesPerLeaf, spines))
    {
        group.ranks.resize(cluster.CountRanks());
        std::iota(group.ranks.begin(), group.ranks.end(), 0);
    }

    GpuCluster cluster;
    RankGroup group;
};

/// @return The rounds of a random test: @p usual, or INNET_ROUNDS.
uint32_t
CountRounds(uint32_t usual)
{
    const std::string asked = GetEnvironment("INNET_ROUNDS");
    return asked.empty() ? usual : static_cast<uint32_t>(ParseUnsigned(asked));
}

TEST(Nccl, TakesWhatItsBusiestLinkNeedsOnIdealHosts)
{
    struct Case
    {
        Kind kind;
        std::optional<NcclPattern> pattern;
        ClusterShape shape;
        double buffers; ///< That the busiest link carries.
        double rate;    ///< Of that link.
    };

    constexpr auto RING = NcclPattern::RING;
    for (const Case& one :
         std::vector<Case>{{Kind::ALL_REDUCE, RING, {5, 1, 1}, 2 * 4.0 / 5, NIC},
                           {Kind::ALL_REDUCE, RING, {3, 8, 2}, 2 * 23.0 / 24 / 2, NIC},
                           {Kind::ALL_REDUCE, RING, {100, 8, 8}, 2 * 799.0 / 800 / 8, NIC},
                           {Kind::ALL_REDUCE, RING, {1, 6, 6}, 2 * 5.0 / 6, NVLINK},
                           {Kind::ALL_REDUCE, NcclPattern::TREE, {2, 2, 2}, 1.0 / 2, NIC},
                           {Kind::ALL_REDUCE, NcclPattern::TREE, {8, 1, 1}, 2, NIC},
                           {Kind::ALL_REDUCE, NcclPattern::NVLS, {1, 8, 8}, 9.0 / 8, NVLINK},
                           {Kind::ALL_REDUCE, NcclPattern::NVLS, {6, 4, 4}, 2.0 / 4, NIC},
                           {Kind::ALL_GATHER, {}, {7, 4, 4}, 27.0 / 28 / 4, NIC},
                           {Kind::REDUCE_SCATTER, {}, {7, 3, 1}, 20.0 / 21, NIC},
                           {Kind::ALL_TO_ALL, {}, {5, 8, 8}, 4.0 / 5, NIC},
                           {Kind::ALL_TO_ALL, {}, {1, 8, 8}, 7.0 / 8, NVLINK},
                           {Kind::BROADCAST, {}, {3, 4, 4}, 1.0 / 4, NIC},
                           {Kind::REDUCE, {}, {1, 8, 8}, 1, NVLINK},
                           {Kind::SEND, {}, {2, 1, 1}, 1, NIC}})
    {
        constexpr uint64_t BYTES = 65536 * MIB;
        const Rails rails(MakeIdealHost(), one.shape);
        const NcclAlgorithm nccl(rails.cluster, {one.pattern, NcclProtocol::SIMPLE});
        const auto estimate = nccl.SimulateAlone({one.kind, BYTES}, rails.group).value();
        std::vector<double> seconds(rails.cluster.CountLinks());
        for (const CollectiveFlow& flow : estimate.flows)
        {
            for (const DirectedLink link : flow.links)
            {
                seconds[link] += 8 * flow.wireBytes / rails.cluster.GetLinkSpec(link).rate;
            }
        }
        const double expected = one.buffers * BYTES / one.rate;
        SCOPED_TRACE(Concat(ToString(one.kind), " on ", one.shape.nodes, " nodes"));
        EXPECT_NEAR(static_cast<double>(estimate.duration) / SECOND, expected, 0.025 * expected);
        // The closed form omits envelopes, ACKs and credits: 0.8% of NVLS's small slices.
        EXPECT_NEAR(*std::max_element(seconds.begin(), seconds.end()), expected, 0.01 * expected);
    }
}

TEST(Nccl, FlagsTakeTheirShareOfTheWire)
{
    const Rails rails(MakeIdealHost(), {1, 4, 4});
    const auto time = [&](NcclProtocol protocol) {
        return NcclAlgorithm(rails.cluster, {NcclPattern::RING, protocol})
            .TimeAlone({Kind::ALL_GATHER, 4096 * MIB}, rails.group);
    };
    EXPECT_NEAR(time(NcclProtocol::LL) / time(NcclProtocol::SIMPLE), 2, 0.2);
    EXPECT_NEAR(time(NcclProtocol::LL128) / time(NcclProtocol::SIMPLE), 128.0 / 120, 0.005);
}

TEST(Nccl, LinesWithFlagsFlowAlongAChain)
{
    // Each further GPU adds only a flag's latency, whatever the slice; with Simple, a whole copy.
    const GpuHostProfile host(std::string{"dgx-h100"});
    const NcclCosts costs(host);
    const double nvlink = static_cast<double>(host.nvlinkLatency) / SECOND;
    const NcclCosts::Protocol& simple = costs.Get(NcclProtocol::SIMPLE);
    constexpr uint64_t BYTES = 32 << 10;
    for (const auto& [protocol, hop] :
         {std::pair{NcclProtocol::LL, nvlink + costs.Get(NcclProtocol::LL).step},
          {NcclProtocol::LL128, nvlink + costs.Get(NcclProtocol::LL).step},
          {NcclProtocol::SIMPLE, nvlink + simple.step + BYTES / simple.rate}})
    {
        const auto time = [&, protocol = protocol](uint32_t gpus) {
            const Rails rails(host, {1, gpus, gpus});
            return NcclAlgorithm(rails.cluster, {NcclPattern::RING, protocol, 1})
                .TimeAlone({Kind::BROADCAST, BYTES}, rails.group);
        };
        EXPECT_NEAR(time(8) - time(3), 5 * hop, 1e-9) << GetName(protocol);
    }
}

TEST(Nccl, TwoNodesOfH100sTakeWhatRealOnesDo)
{
    const Rails rails(GpuHostProfile(std::string{"dgx-h100"}), {2, 8, 8});
    const auto micros = [&](uint64_t bytes) {
        return 1e6 * NcclAlgorithm(rails.cluster).TimeAlone({Kind::ALL_REDUCE, bytes}, rails.group);
    };
    // In the logs, 4 KiB take up to 23% longer than 8 bytes. The rest is aws-p5-2x8, in no fit.
    EXPECT_LT(micros(4096) / micros(8), 1.3);
    uint64_t bytes = 64 * MIB;
    for (const double measured : {601.5, 870.3, 1468.2, 2559.2, 4607.6})
    {
        EXPECT_NEAR(micros(bytes) / measured, 1, 0.14) << bytes;
        bytes *= 2;
    }
}

TEST(Nccl, ChoosesAsNcclDoes)
{
    const auto describe = [](const char* host, ClusterShape shape, Kind kind, uint64_t bytes) {
        const Rails rails(GpuHostProfile(std::string{host}), shape);
        return NcclAlgorithm(rails.cluster).Describe({kind, bytes}, rails.group);
    };
    constexpr Kind SUM = Kind::ALL_REDUCE;
    EXPECT_EQ(describe("dgx-h100", {1, 8, 8}, SUM, 8), "ring, LL, 1 channel");
    EXPECT_EQ(describe("dgx-h100", {4, 8, 8}, SUM, 8), "tree, LL, 1 channel");
    // Bus bandwidths that were measured tell these four apart.
    EXPECT_EQ(describe("dgx-h100", {1, 8, 8}, SUM, 8192 * MIB), "NVLS, Simple, 16 channels");
    EXPECT_EQ(describe("dgx-h100", {1, 4, 4}, SUM, 8192 * MIB), "ring, Simple, 24 channels");
    EXPECT_EQ(describe("dgx-h100", {2, 2, 2}, SUM, 8192 * MIB), "tree, Simple, 8 channels");
    EXPECT_EQ(describe("dgx-h100", {2, 8, 8}, SUM, 8192 * MIB), "NVLSTree, Simple, 16 channels");
    EXPECT_EQ(describe("dgx-a100", {1, 8, 8}, SUM, 8192 * MIB), "ring, Simple, 24 channels");
    EXPECT_EQ(describe("dgx-h100", {2, 1, 1}, SUM, 8192 * MIB), "ring, Simple, 4 channels");
    EXPECT_EQ(describe("dgx-a100", {4, 8, 8}, Kind::ALL_GATHER, 16 * MIB),
              "ring, LL128, 16 channels");
}

TEST(Nccl, EachTreeSpansTheNodesAndFewAreInnerInBoth)
{
    for (uint32_t nodes = 2; nodes < 70; ++nodes)
    {
        std::array<std::vector<uint32_t>, 2> children;
        for (const size_t tree : {0, 1})
        {
            children[tree].resize(nodes);
            uint32_t roots = 0;
            for (uint32_t node = 0; node < nodes; ++node)
            {
                const auto parent = GetTreeParent(nodes, node, tree == 1);
                ++(parent ? children[tree].at(*parent) : roots);
                uint32_t depth = 0;
                for (auto up = parent; up && depth < 99; up = GetTreeParent(nodes, *up, tree == 1))
                {
                    ++depth;
                }
                EXPECT_LE(depth, std::ceil(std::log2(nodes)));
            }
            EXPECT_EQ(roots, 1U);
            EXPECT_THAT(children[tree], testing::Each(testing::Le(2U)));
        }
        uint32_t inBoth = 0;
        for (uint32_t node = 0; node < nodes; ++node)
        {
            inBoth += children[0][node] > 0 && children[1][node] > 0 ? 1 : 0;
        }
        EXPECT_LE(inBoth, nodes % 2) << nodes;
    }
}

TEST(Nccl, FoldingAndSkippingKeepTheTimeOfEverySlice)
{
    double worst = 0;
    for (uint32_t seed = 0; seed < CountRounds(40); ++seed)
    {
        std::mt19937 random(seed);
        const auto draw = [&](uint32_t count) { return static_cast<uint32_t>(random() % count); };
        const uint32_t gpus = 1 << draw(4);
        const ClusterShape shape{1 + draw(gpus <= 2 ? 20 : 6), gpus, 1 + draw(gpus)};
        Rails rails(GpuHostProfile(std::string{draw(3) == 0 ? "dgx-a100" : "dgx-h100"}),
                    shape,
                    draw(2) == 0 ? 32 : 4,
                    1 + draw(4));
        if (draw(4) == 0)
        {
            std::shuffle(rails.group.ranks.begin(), rails.group.ranks.end(), random);
            rails.group.ranks.resize(1 + draw(rails.group.GetSize()));
        }
        const Kind kind = draw(2) == 0 ? Kind::ALL_REDUCE : static_cast<Kind>(1 + draw(5));
        const NcclAlgorithm nccl(rails.cluster, {static_cast<NcclPattern>(draw(3))});
        const NcclAlgorithm fallback(rails.cluster);
        Collective collective =
            Collective{kind, (1000 + draw(1000)) * 8 * MIB}.Pad(rails.group.GetSize());
        if (rails.group.GetSize() < 2)
        {
            continue;
        }
        const NcclAlgorithm& used = nccl.Refuse(collective, rails.group).empty() ? nccl : fallback;
        ChunkPlan plan = used.Plan(collective, rails.group);
        while (plan.code->program.CountSteps(plan.sizes) > 100'000)
        {
            collective = Collective{kind, collective.bytes / 2}.Pad(rails.group.GetSize());
            plan = used.Plan(collective, rails.group);
        }
        const double all =
            RunEverySlice(plan.code->program, plan.sizes, ListLinkRates(rails.cluster));
        const double error = std::abs(used.TimeAlone(collective, rails.group) / all - 1);
        EXPECT_LT(error, 0.03) << "seed " << seed << ": " << ToString(kind) << " of "
                               << collective.bytes << ", " << used.Describe(collective, rails.group)
                               << " on " << shape.nodes << " x " << gpus << " x "
                               << shape.nicsPerNode << ' ' << rails.cluster.GetFabric().GetSource()
                               << ", " << plan.sizes.CountLoops();
        worst = std::max(worst, error);
    }
    RecordProperty("worst_error", FormatReal(worst));
}

TEST(Nccl, ALongRingSkipsItsSteps)
{
    const Rails rails(GpuHostProfile(std::string{"dgx-h100"}), {40, 4, 4});
    const NcclAlgorithm nccl(rails.cluster, {NcclPattern::RING, {}, 4});
    for (const uint64_t bytes : {uint64_t{8}, 64 * MIB, 2000 * MIB})
    {
        const ChunkPlan plan = nccl.Plan({Kind::ALL_REDUCE, bytes}, rails.group);
        const double all =
            RunEverySlice(plan.code->program, plan.sizes, ListLinkRates(rails.cluster));
        EXPECT_NEAR(nccl.TimeAlone({Kind::ALL_REDUCE, bytes}, rails.group), all, 0.02 * all)
            << bytes;
    }
}

TEST(Nccl, ALongChainSkipsItsLoops)
{
    const Rails rails(GpuHostProfile(std::string{"dgx-h100"}), {28, 2, 2});
    const NcclAlgorithm nccl(rails.cluster, {NcclPattern::RING, NcclProtocol::SIMPLE, 4});
    const Collective broadcast{Kind::BROADCAST, 1024 * MIB};
    const ChunkPlan plan = nccl.Plan(broadcast, rails.group);
    const double all = RunEverySlice(plan.code->program, plan.sizes, ListLinkRates(rails.cluster));
    EXPECT_NEAR(nccl.TimeAlone(broadcast, rails.group), all, 0.02 * all);
}

TEST(Nccl, AProfileNamesItsMistakes)
{
    const std::string text = ReadProfileText("dgx-a100");
    const auto read = [&](const std::string& from, const std::string& to) {
        return GetInputError([&] {
            const GpuHostProfile host(ParseToml(ReplaceFirst(text, from, to), "my.toml"));
            const NcclCosts costs(host);
            const NcclBeliefs beliefs(host);
        });
    };
    EXPECT_THAT(read("nic_efficiency = ", "nic_efficiency = 9 #"),
                testing::ContainsRegex("my.toml:[0-9]+: nccl.nic_eff"));
    EXPECT_THAT(read("[nccl]", "[nccl]\nlunch_us = 1"), testing::HasSubstr("lunch_us"));
    EXPECT_THAT(read("[87.7, ", "["), testing::HasSubstr("three rates"));
}

/// @return Fast mode's time over packet mode's.
double
CompareFidelities(const std::string& flags)
{
    const auto time = [&](const char* more) {
        return ScenarioRun("collective", SplitWords(flags + more)).GetMetric("completion_us");
    };
    return time(" --fidelity=fast") / time(" --check=false");
}

TEST(Nccl, FastModeKeepsTheTimeOfPackets)
{
    for (const char* flags :
         {"--algorithm=ring --protocol=ll --nodes=3 --gpus-per-node=2 --bytes=2MiB",
          "--algorithm=ring --protocol=ll128 --nodes=3 --bytes=16MiB --nics-per-node=2",
          "--algorithm=ring --protocol=simple --nodes=5 --gpus-per-node=1 --bytes=32MiB",
          "--algorithm=tree --nodes=4 --bytes=8",
          "--algorithm=tree --protocol=simple --nodes=7 --gpus-per-node=1 --bytes=32MiB",
          "--algorithm=nvls --nodes=1 --bytes=32MiB",
          "--algorithm=nvls --nodes=4 --bytes=8MiB",
          "--algorithm=nvls --nodes=4 --bytes=64MiB", // slices keep their order in a switch
          "--algorithm=nvls --nodes=3 --bytes=32MiB", // a lane that is early gains little by it
          "--algorithm=nvls --nodes=3 --bytes=40MiB",
          "--algorithm=tree --protocol=ll128 --nodes=3 --bytes=4MiB",
          "--op=all_gather --nodes=3 --bytes=32MiB --host=dgx-a100",
          "--op=reduce_scatter --nodes=3 --bytes=1MiB",
          "--op=alltoall --nodes=3 --gpus-per-node=4 --bytes=8MiB",
          "--op=broadcast --nodes=3 --bytes=32MiB --root=5",
          "--op=reduce --nodes=3 --bytes=4MiB",
          "--op=sendrecv --nodes=2 --gpus-per-node=2 --bytes=16MiB",
          // On slow links, ACKs and credits take their share, and credits wait for packets.
          "--algorithm=ring --nodes=4 --nics-per-node=1 --rate=10Gbps --bytes=256KiB",
          "--algorithm=ring --protocol=simple --nodes=4 --rate=10Gbps --bytes=4MiB",
          "--op=all_gather --nodes=2 --rate=25Gbps --bytes=16MiB",
          "--nodes=4 --gpus-per-node=1 --groups=2 --bytes=32MiB --topology=rail:2x1"})
    {
        EXPECT_NEAR(CompareFidelities(flags), 1, 0.03) << flags;
    }
}

TEST(Nccl, SteadyOperationsShareWhatTheyCross)
{
    const auto time = [](const char* more) {
        const std::string flags = "--nodes=8 --gpus-per-node=1 --groups=2 --algorithm=ring "
                                  "--bytes=256GiB --fidelity=fast --topology=";
        return ScenarioRun("collective", SplitWords(flags + more)).GetMetric("completion_us");
    };
    EXPECT_NEAR(time("rail:4x1") / time("rail:4x4"), 2, 0.02);
}

} // namespace
} // namespace ns3::innet
