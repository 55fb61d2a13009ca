// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-algorithm.h"

#include "chunk-run.h"

#include "ns3/collective-communicator.h"

#include <algorithm>

namespace ns3::innet
{

/// Credits have queue pairs of their own, as in NCCL, and so never wait behind the slices that go
/// their way. Their channels begin here.
constexpr uint32_t CREDIT_CHANNELS = 1024;

/// What the tasks of one operation share. A lane touches only the tasks of its own node.
class ChunkAlgorithm::Operation : public ChunkHost
{
  public:
    Operation(ChunkAlgorithm& algorithm, const CollectiveCall& call)
        : m_algorithm(algorithm),
          m_call(call),
          m_plan(algorithm.Plan(call.collective, *call.group)),
          m_tasks(call.group->GetSize()),
          m_local(std::count_if(call.group->ranks.begin(), call.group->ranks.end(), [&](Rank rank) {
              return call.communicator->IsLocal(rank);
          }))
    {
        values = call.communicator->HasValues();
        packets = algorithm.m_packets != nullptr;
        type = call.collective.type;
        if (values || packets || GetProgram().CountSteps(m_plan.sizes) <= MOST_STEPS)
        {
            m_run.emplace(GetProgram(), m_plan.sizes, algorithm.m_links->GetLinks(), *this);
        }
    }

    void Enter(CollectiveTask& task)
    {
        const uint32_t position = task.GetCall().position;
        m_tasks[position] = &task;
        if (m_run)
        {
            m_algorithm.m_links->Act(task.GetRank(), [&] { m_run->Enter(position); });
        }
        else if (++m_entered == m_tasks.size())
        {
            const auto estimate = m_algorithm.SimulateAlone(m_call.collective, *m_call.group);
            m_algorithm.m_links->AddSteady(estimate.value_or(CollectiveEstimate()), [this] {
                for (uint32_t member = 0; member < m_tasks.size(); ++member)
                {
                    Finish(member);
                }
            });
        }
    }

    void Receive(CollectiveMessage message)
    {
        const auto connection = static_cast<uint32_t>(message.tag / 2);
        m_algorithm.m_links->Act(message.to, [&] {
            message.tag % 2 == 0 ? m_run->Arrive(connection, std::move(message.data))
                                 : m_run->Credit(connection);
        });
    }

    bool IsIdle() const
    {
        return !m_run || m_run->IsIdle();
    }

  private:
    const ChunkProgram& GetProgram() const
    {
        return m_plan.code->program;
    }

    Elements Read(uint32_t position, uint64_t offset, uint64_t bytes) override
    {
        return m_tasks[position]->Read(offset, bytes);
    }

    void Write(uint32_t position, uint64_t offset, const Elements& data) override
    {
        m_tasks[position]->Write(offset, data);
    }

    /// @return An empty message along a connection, or back. Its copy to the NIC is already done.
    CollectiveMessage Address(uint32_t connection, bool back) const
    {
        const ChunkConnection& code = GetProgram().connections[connection];
        CollectiveMessage message;
        message.operation = m_call.operation;
        message.from = back ? code.destination : code.source;
        message.to = m_call.group->ranks[GetProgram().lanes[back ? code.from : code.to].position];
        message.channel = code.channel + (back ? CREDIT_CHANNELS : 0);
        message.tag = 2 * uint64_t{connection} + (back ? 1 : 0);
        message.type = type;
        const GpuCluster& cluster = m_algorithm.m_cluster;
        message.nics = {cluster.GetRailOf(message.from),
                        cluster.GetRailOf(back ? code.source : code.destination)};
        return message;
    }

    void Send(uint32_t connection, uint64_t bytes, const Elements& data) override
    {
        CollectiveMessage message = Address(connection, false);
        message.bytes = bytes;
        message.data = data;
        m_algorithm.m_packets->Send(std::move(message), {});
    }

    void Release(uint32_t connection) override
    {
        m_algorithm.m_packets->Send(Address(connection, true), {});
    }

    void Finish(uint32_t position) override
    {
        m_tasks[position]->Finish();
        if (++m_finished == m_local)
        {
            m_algorithm.m_finished.push_back(m_call.operation);
        }
    }

    ChunkAlgorithm& m_algorithm;          ///< Whose it is.
    CollectiveCall m_call;                ///< Of the first member to enter.
    ChunkPlan m_plan;                     ///< How it is done.
    std::optional<ChunkRun> m_run;        ///< Unless it runs as steady flows.
    std::vector<CollectiveTask*> m_tasks; ///< By position, once entered.
    size_t m_local;                       ///< Members in this process.
    size_t m_entered = 0;                 ///< Members, if it runs as steady flows.
    size_t m_finished = 0;                ///< Members.
};

/// A member's way into its operation.
class ChunkAlgorithm::Task : public CollectiveTask
{
  public:
    Task(const CollectiveCall& call, std::shared_ptr<Operation> operation)
        : CollectiveTask(call),
          m_operation(std::move(operation))
    {
    }

    void Start() override
    {
        m_operation->Enter(*this);
    }

    void Receive(CollectiveMessage message) override
    {
        m_operation->Receive(std::move(message));
    }

  private:
    std::shared_ptr<Operation> m_operation; ///< Shared with the other members.
};

ChunkAlgorithm::ChunkAlgorithm(const GpuCluster& cluster)
    : m_cluster(cluster)
{
}

ChunkAlgorithm::~ChunkAlgorithm() = default;

void
ChunkAlgorithm::UseCarriers(FastCarrier& links, CollectiveCarrier* packets)
{
    m_links = &links;
    m_packets = packets;
}

std::unique_ptr<CollectiveTask>
ChunkAlgorithm::MakeTask(const CollectiveCall& call)
{
    const auto drop = [this](uint64_t id) {
        return m_operations.at(id)->IsIdle() && m_operations.erase(id) > 0;
    };
    m_finished.erase(std::remove_if(m_finished.begin(), m_finished.end(), drop), m_finished.end());
    std::shared_ptr<Operation>& operation = m_operations[call.operation];
    if (!operation)
    {
        operation = std::make_shared<Operation>(*this, call);
    }
    return std::make_unique<Task>(call, operation);
}

double
ChunkAlgorithm::TimeAlone(const Collective& collective, const RankGroup& group) const
{
    if (collective.bytes == 0 || group.GetSize() < 2)
    {
        return 0;
    }
    const ChunkPlan plan = Plan(collective.Pad(group.GetSize()), group);
    std::optional<ChunkTimer>& timer = plan.code->timer;
    return (timer ? *timer : timer.emplace(plan.code->program, m_cluster)).GetSeconds(plan.sizes);
}

std::optional<CollectiveEstimate>
ChunkAlgorithm::SimulateAlone(const Collective& collective,
                              const RankGroup& group,
                              bool timed) const
{
    if (collective.bytes == 0 || group.GetSize() < 2)
    {
        return CollectiveEstimate();
    }
    const ChunkPlan plan = Plan(collective.Pad(group.GetSize()), group);
    return CollectiveEstimate{timed ? ToWholePicoseconds(TimeAlone(collective, group)) : 0,
                              plan.code->program.ListFlows(plan.sizes)};
}

} // namespace ns3::innet
