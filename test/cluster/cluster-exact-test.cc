// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-trial.h"

#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <cmath>
#include <random>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

constexpr std::array ALL_TYPES{DataType::FLOAT32, DataType::BFLOAT16, DataType::INT32};

/// Keeps every rank's result, and works out what it should be from the definitions alone.
class PlainReference
{
  public:
    explicit PlainReference(Communicator& communicator)
        : m_communicator(communicator)
    {
        communicator.onResult =
            [this](const CollectiveCall& call, uint64_t at, const Elements& data) {
                Result& result =
                    m_results.try_emplace({call.operation, call.position}, Result{call, {}})
                        .first->second;
                const uint32_t size = GetElementBytes(call.collective.type);
                result.values.resize(call.collective.bytes / size, NAN);
                for (std::size_t i = 0; i < data.size(); i += size)
                {
                    result.values.at((at + i) / size) = LoadElement(call.collective.type, &data[i]);
                }
            };
    }

    /// Expects the results of a group's operation number @p number to be right.
    void Check(const RankGroup& group, uint32_t number, const Collective& asked) const
    {
        const uint32_t members = group.GetSize();
        const Collective collective = asked.Pad(members);
        const CollectiveCall call{&m_communicator,
                                  &group,
                                  0,
                                  uint64_t{group.id} << 32 | number,
                                  collective};
        const SumTolerance tolerance =
            m_communicator.Choose(collective, group).GetTolerance(collective, group);
        const CollectiveKind kind = collective.kind;
        const bool hasSource = kind == CollectiveKind::BROADCAST || kind == CollectiveKind::SEND;
        const uint64_t count = collective.bytes / GetElementBytes(collective.type);
        const uint64_t shard = count / members;
        std::vector<std::vector<double>> inputs(members);
        std::vector<double> sums(count);
        for (uint32_t p = 0; p < members; ++p)
        {
            if (!hasSource || p == collective.root)
            {
                inputs[p] = kind == CollectiveKind::ALL_GATHER ? Read(call, p, p * shard, shard)
                                                               : Read(call, p, 0, count);
            }
            std::transform(inputs[p].begin(),
                           inputs[p].end(),
                           sums.begin(),
                           sums.begin(),
                           std::plus());
        }
        const bool isInteger = collective.type == DataType::INT32;
        const double bound = isInteger ? 0 : tolerance.absolute + tolerance.ofLargest / 8;
        const double rounding = bound == 0 ? 0 : collective.type == DataType::FLOAT32 ? 2e-7 : 8e-3;
        for (uint32_t q = 0; q < members; ++q)
        {
            const bool isRoot = q == collective.root;
            if ((hasSource && isRoot) || (kind == CollectiveKind::REDUCE && !isRoot))
            {
                continue;
            }
            const auto result = m_results.find({call.operation, q});
            ASSERT_NE(result, m_results.end()) << "position " << q << " has no result";
            const bool isScattered = kind == CollectiveKind::REDUCE_SCATTER;
            for (uint64_t i = isScattered ? q * shard : 0;
                 i < (isScattered ? (q + 1) * shard : count);
                 ++i)
            {
                double right = isInteger ? static_cast<int32_t>(std::llround(sums[i])) : sums[i];
                if (kind == CollectiveKind::ALL_GATHER || kind == CollectiveKind::ALL_TO_ALL)
                {
                    right = inputs[i / shard][i % shard +
                                              (kind == CollectiveKind::ALL_TO_ALL ? q * shard : 0)];
                }
                const double got = result->second.values[i];
                if (!(std::abs(got - right) <= bound + rounding * (std::abs(right) + bound)))
                {
                    FAIL() << "position " << q << " has " << got << " for " << right << " at " << i;
                }
            }
        }
    }

  private:
    struct Result
    {
        CollectiveCall call;
        std::vector<double> values; ///< NaN where nothing was written.
    };

    std::vector<double> Read(const CollectiveCall& call,
                             uint32_t position,
                             uint64_t first,
                             uint64_t count) const
    {
        const uint32_t size = GetElementBytes(call.collective.type);
        const Elements data = m_communicator.ReadInput(call, position, first * size, count * size);
        std::vector<double> values(count);
        for (uint64_t i = 0; i < count; ++i)
        {
            values[i] = LoadElement(call.collective.type, &data[i * size]);
        }
        return values;
    }

    Communicator& m_communicator;
    std::map<std::pair<uint64_t, uint32_t>, Result> m_results;
};

/// Random clusters, groups, operations and faults, for each algorithm that there is.
class EveryAlgorithm : public testing::TestWithParam<std::string>
{
  protected:
    uint32_t Draw(uint32_t least, uint32_t most)
    {
        return least + static_cast<uint32_t>(m_random() % (most - least + 1));
    }

    ClusterOptions DrawOptions()
    {
        const uint32_t nodes = Draw(0, 5) == 0 ? 1 : Draw(2, 5);
        const uint32_t gpus = Draw(nodes == 1 ? 2 : 1, 4);
        ClusterOptions options = ClusterTrial::MakeOptions(nodes, gpus);
        options.algorithm = GetParam();
        options.nicsPerNode = Draw(0, 1) == 0 ? gpus : Draw(1, gpus);
        options.pxn = Draw(0, 3) > 0;
        options.network.topology = std::array{"rail", "rail:2x2", "star"}[Draw(0, 2)];
        options.network.loss = Draw(0, 3) * 0.01;
        options.network.duplicate = Draw(0, 2) * 0.02;
        options.network.corrupt = Draw(0, 1) * 0.005;
        options.network.jitter = Draw(0, 2) * 200 * NANOSECOND;
        options.roce.mtu = Draw(0, 1) == 0 ? 1024 : 4096;
        options.roce.balance = Draw(0, 3) == 0 ? "spray" : "ecmp";
        options.roce.cc = Draw(0, 1) == 0 ? "none" : "dcqcn";
        options.roce.timeout = 100 * MICROSECOND;
        options.roce.retries = 100;
        return options;
    }

    /// @return Some of the ranks, in any order.
    std::vector<Rank> DrawRanks(uint32_t ranks, uint32_t count)
    {
        std::vector<Rank> all;
        for (Rank rank = 0; rank < ranks; ++rank)
        {
            all.insert(all.begin() + Draw(0, rank), rank);
        }
        all.resize(count);
        return all;
    }

    std::mt19937_64 m_random;
};

TEST_P(EveryAlgorithm, IsExactUnderLossDuplicationAndReordering)
{
    const std::string rounds = GetEnvironment("INNET_ROUNDS");
    uint32_t own = 0;
    LinkCounters faults;
    for (uint64_t seed = 1; seed <= (rounds.empty() ? 12 : std::stoul(rounds)); ++seed)
    {
        SCOPED_TRACE(Concat("seed ", seed));
        m_random.seed(seed);
        const ClusterTrial trial(DrawOptions(), seed);
        const uint32_t ranks = trial.cluster->CountRanks();
        trial.AddAll();
        trial->AddGroup(DrawRanks(ranks, Draw(2, ranks)), 1);
        trial->AddGroup(DrawRanks(ranks, 2), 2, false);
        trial.helper->Install();
        const PlainReference reference(trial.helper->GetCommunicator());

        // The groups run at once. Each has every kind, and its ranks come at their own times.
        std::vector<std::vector<Collective>> plans(3);
        std::size_t waiting = 0;
        for (const RankGroup& group : trial->GetGroups())
        {
            for (uint32_t i = 0; i < 7; ++i)
            {
                const auto kind = static_cast<CollectiveKind>((i + seed) % 7 % 6);
                const Collective collective{group.id == 2 ? CollectiveKind::SEND : kind,
                                            Draw(1, 1U << Draw(3, 17)),
                                            ALL_TYPES[Draw(0, 2)],
                                            group.id == 2 ? 0 : Draw(0, group.GetSize() - 1)};
                plans[group.id].push_back(collective);
                own += trial.helper->GetAlgorithm()
                               .Refuse(collective.Pad(group.GetSize()), group)
                               .empty()
                           ? 1
                           : 0;
            }
            for (uint32_t position = 0; position < group.GetSize(); ++position)
            {
                Picoseconds time = 0;
                for (const Collective& collective : plans[group.id])
                {
                    time += Draw(0, 30) * MICROSECOND;
                    ++waiting;
                    ScheduleAt(time, [&, position, collective] {
                        trial->Enter(group, position, collective, [&] { --waiting; });
                    });
                }
            }
        }
        Simulator::Run();
        ASSERT_EQ(trial->GetFailure(), "");
        ASSERT_EQ(trial->DescribeUnfinished(), "");
        ASSERT_EQ(waiting, 0);
        ASSERT_EQ(trial->GetFindings().firstFault, "");
        for (const RankGroup& group : trial->GetGroups())
        {
            for (uint32_t i = 0; i < plans[group.id].size(); ++i)
            {
                SCOPED_TRACE(ToString(plans[group.id][i].kind));
                reference.Check(group, i, plans[group.id][i]);
            }
        }
        const LinkCounters counters = trial.helper->GetSite().network->GetCounters();
        faults.duplicates += counters.duplicates;
        faults.corrupted += counters.corrupted;
    }
    EXPECT_GE(own, 5) << "it refused nearly all";
    EXPECT_GT(faults.duplicates, 100);
    EXPECT_GT(faults.corrupted, 10);
}

INSTANTIATE_TEST_SUITE_P(Cluster,
                         EveryAlgorithm,
                         testing::ValuesIn(ClusterTrial::MakeOptions(1, 1).ListAlgorithms()),
                         [](const auto& each) { return each.param; });

TEST(CollectiveCheck, FindsEachKindOfFault)
{
    using Fault = DirectTask::Fault;
    for (const auto& [fault, words] :
         {std::pair{Fault::DROPS_AN_ADDEND, " in element 0"},
          {Fault::ADDS_ONE_TWICE, " in element 0"},
          {Fault::SWAPS_HALVES, " in element "},
          {Fault::WRITES_HALF_TWICE, "twice"},
          {Fault::WRITES_HALF, "wrote 2048 bytes of a result of 4096"}})
    {
        for (const DataType type : ALL_TYPES)
        {
            const ClusterTrial trial(ClusterTrial::MakeOptions(2, 2, fault));
            const RankGroup& all = trial.AddAll();
            trial.helper->Install();
            trial.Run(all, {CollectiveKind::ALL_REDUCE, 4096, type});
            EXPECT_THAT(trial->GetFindings().firstFault, HasSubstr(words));
            EXPECT_GE(trial->GetFindings().wrong, fault == Fault::WRITES_HALF_TWICE ? 4 : 2048);
        }
    }
}

TEST(CollectiveCheck, SumsOfManyBfloat16AreExactInAnyOrder)
{
    for (const uint32_t nodes : {3, 32, 33, 200})
    {
        ClusterOptions options = ClusterTrial::MakeOptions(nodes, 8);
        const ClusterTrial trial(options);
        const CollectiveCall call{nullptr,
                                  &trial.AddAll(),
                                  0,
                                  0,
                                  {CollectiveKind::ALL_REDUCE, 1024, DataType::BFLOAT16}};
        // The worst order: all that are positive come first.
        for (uint64_t at = 0; at < 1024; at += 26)
        {
            std::vector<double> values;
            values.reserve(call.group->GetSize());
            for (uint32_t position = 0; position < call.group->GetSize(); ++position)
            {
                values.push_back(LoadElement(DataType::BFLOAT16,
                                             trial->ReadInput(call, position, at, 2).data()));
            }
            std::sort(values.rbegin(), values.rend());
            Elements sum;
            Elements one(2);
            for (const double value : values)
            {
                StoreElement(DataType::BFLOAT16, value, one.data());
                AddElements(DataType::BFLOAT16, one, sum);
            }
            ASSERT_GT(values.front(), 0);
            ASSERT_EQ(LoadElement(DataType::BFLOAT16, sum.data()),
                      std::accumulate(values.begin(), values.end(), 0.0));
        }
    }
}

TEST(CollectiveCheck, Bfloat16RoundsToTheNearestEven)
{
    const auto add = [](double a, double b) {
        Elements first(2);
        Elements second(2);
        StoreElement(DataType::BFLOAT16, a, first.data());
        StoreElement(DataType::BFLOAT16, b, second.data());
        AddElements(DataType::BFLOAT16, first, second);
        return LoadElement(DataType::BFLOAT16, second.data());
    };
    EXPECT_EQ(add(256, 1), 256);
    EXPECT_EQ(add(258, 1), 260);
    EXPECT_EQ(add(256, 1.5), 258);
    EXPECT_EQ(add(3e38, 3e38), INFINITY);
    EXPECT_TRUE(std::isnan(add(INFINITY, -INFINITY)));
}

TEST(Communicator, NamesWhoWaitsForWhom)
{
    const ClusterTrial trial(ClusterTrial::MakeOptions(2, 1));
    const RankGroup& all = trial.AddAll();
    trial.helper->Install();
    trial->Enter(all, 1, {CollectiveKind::ALL_GATHER, 64}, {});
    Simulator::Run();
    EXPECT_EQ(trial->DescribeUnfinished(),
              "rank 1 has not ended all_gather 0 of group 0, which rank 0 has not entered");
}

TEST(Communicator, NothingToDoTakesNoTime)
{
    const ClusterTrial trial(ClusterTrial::MakeOptions(2, 1));
    const RankGroup& all = trial.AddAll();
    const RankGroup& one = trial->AddGroup({1});
    trial.helper->Install();
    EXPECT_EQ(trial.Run(all, {CollectiveKind::ALL_REDUCE, 0}), 0);
    EXPECT_EQ(trial.Run(one, {CollectiveKind::ALL_REDUCE, 1 << 20}), 0);
    EXPECT_GT(trial.Run(all, {CollectiveKind::ALL_REDUCE, 1}), 0);
    EXPECT_EQ(trial->DescribeUnfinished(), "");
    EXPECT_THAT(GetInputError([&] { trial->AddGroup({0, 0}); }), HasSubstr("twice"));
    EXPECT_THAT(GetInputError([&] { trial->AddGroup({0, 2}); }), HasSubstr("ranks 0 to 1"));
}

} // namespace

} // namespace ns3::innet
