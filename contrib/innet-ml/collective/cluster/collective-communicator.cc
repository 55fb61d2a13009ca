// SPDX-License-Identifier: GPL-2.0-only

#include "collective-communicator.h"

#include "collective-checker.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-bulletin.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <list>

namespace ns3::innet
{

struct Communicator::State
{
    /// An operation that a rank has entered.
    struct Request
    {
        Collective collective;
        std::function<void()> done;
    };

    /// One rank's side of a group.
    struct Member
    {
        uint32_t ended = 0;                   ///< Operations.
        std::list<Request> requests;          ///< Oldest first; that one is under way.
        std::unique_ptr<CollectiveTask> task; ///< Of it, unless it takes no time.
        std::vector<CollectiveMessage> early; ///< For operations that have not started here.
    };

    /// All sides of a group.
    struct Members
    {
        std::vector<std::pair<Rank, uint32_t>> positions; ///< By rank.
        std::vector<Member> byPosition;                   ///< Empty until first used.
    };

    State(Communicator& self, const GpuCluster& where, bool values)
        : owner(self),
          cluster(where),
          hasValues(values),
          checker(Routes::Hash(0, 0))
    {
    }

    Member& GetMember(uint32_t group, uint32_t position)
    {
        Members& all = members.at(group);
        all.byPosition.resize(all.positions.size());
        return all.byPosition.at(position);
    }

    /// Starts a member's oldest operation.
    void Start(const RankGroup& group, uint32_t position)
    {
        Member& member = GetMember(group.id, position);
        const CollectiveCall call{&owner,
                                  &group,
                                  position,
                                  uint64_t{group.id} << 32 | member.ended,
                                  member.requests.front().collective};
        if (call.collective.bytes == 0 || group.GetSize() == 1)
        {
            End(call);
            return;
        }
        CollectiveAlgorithm& algorithm = owner.Choose(call.collective, group);
        member.task = algorithm.MakeTask(call);
        member.task->m_tolerance = algorithm.GetTolerance(call.collective, group);
        member.task->Start();
        for (CollectiveMessage& message : std::exchange(member.early, {}))
        {
            Hand(member, std::move(message));
        }
    }

    /// Ends an operation in an event of its own, since its task is still running.
    void End(const CollectiveCall& call)
    {
        ScheduleAt(NowPicoseconds(), [this, &group = *call.group, position = call.position] {
            Member& member = GetMember(group.id, position);
            const std::function<void()> done = std::move(member.requests.front().done);
            member.requests.pop_front();
            member.task.reset();
            ++member.ended;
            if (!member.requests.empty())
            {
                Start(group, position);
            }
            if (done)
            {
                done();
            }
        });
    }

    void Deliver(CollectiveMessage message)
    {
        const auto group = static_cast<uint32_t>(message.operation >> 32);
        const auto& positions = members.at(group).positions;
        const auto found =
            std::lower_bound(positions.begin(), positions.end(), std::pair(message.to, 0U));
        if (found == positions.end() || found->first != message.to)
        {
            owner.Fail(Concat("rank ", message.from, " sent to rank ", message.to) +
                       ", which is not in its group");
            return;
        }
        Hand(GetMember(group, found->second), std::move(message));
    }

    static void Hand(Member& member, CollectiveMessage message)
    {
        const auto number = static_cast<uint32_t>(message.operation);
        if (number > member.ended || (number == member.ended && !member.task))
        {
            member.early.push_back(std::move(message));
        }
        else if (number == member.ended && *member.task->m_running)
        {
            member.task->Receive(std::move(message));
        }
    }

    Communicator& owner;
    const GpuCluster& cluster;
    bool hasValues;
    CollectiveChecker checker;
    CollectiveCarrier* carrier = nullptr;
    std::vector<CollectiveAlgorithm*> algorithms;
    std::deque<RankGroup> groups;
    std::deque<Members> members; ///< By group.
    std::vector<bool> isLocal;   ///< By node; empty if all are.
    std::string failure;
    Bulletin failures{[this](std::string_view reason) {
        if (failure.empty())
        {
            failure = reason;
            Simulator::Stop();
        }
    }};
};

Communicator::Communicator(const GpuCluster& cluster, bool values)
    : m_state(std::make_unique<State>(*this, cluster, values))
{
}

Communicator::~Communicator() = default;

const RankGroup&
Communicator::AddGroup(std::vector<Rank> ranks, uint32_t job, bool allReduces)
{
    std::vector<std::pair<Rank, uint32_t>> positions(ranks.size());
    for (uint32_t position = 0; position < ranks.size(); ++position)
    {
        positions[position] = {ranks[position], position};
    }
    std::sort(positions.begin(), positions.end());
    if (ranks.empty() || positions.back().first >= GetCluster().CountRanks())
    {
        throw InputError(Concat("a group has some of ranks 0 to ", GetCluster().CountRanks() - 1));
    }
    const auto repeat = std::adjacent_find(positions.begin(), positions.end(), [](auto a, auto b) {
        return a.first == b.first;
    });
    if (repeat != positions.end())
    {
        throw InputError(Concat("rank ", repeat->first, " is in a group twice"));
    }
    m_state->members.emplace_back().positions = std::move(positions);
    const auto id = static_cast<uint32_t>(m_state->groups.size());
    return m_state->groups.emplace_back(RankGroup{id, job, std::move(ranks), allReduces});
}

void
Communicator::Connect(CollectiveCarrier& carrier, std::vector<CollectiveAlgorithm*> algorithms)
{
    m_state->carrier = &carrier;
    m_state->algorithms = std::move(algorithms);
    carrier.onMessage = [this](CollectiveMessage message) { m_state->Deliver(std::move(message)); };
    carrier.onFailure = [this](const std::string& reason) { Fail(reason); };
}

CollectiveAlgorithm&
Communicator::Choose(const Collective& collective, const RankGroup& group) const
{
    std::string why = "the communicator has none";
    for (CollectiveAlgorithm* algorithm : m_state->algorithms)
    {
        why = algorithm->Refuse(collective, group);
        if (why.empty())
        {
            return *algorithm;
        }
    }
    throw InputError("no algorithm does this " + ToString(collective.kind) + ": " + why);
}

void
Communicator::Enter(const RankGroup& group,
                    uint32_t position,
                    const Collective& collective,
                    std::function<void()> done)
{
    if (std::max(position, collective.root) >= group.GetSize() ||
        (collective.kind == CollectiveKind::SEND && group.GetSize() != 2))
    {
        throw InputError("a position and a root must lie in the group, which for a send is of two");
    }
    if (!IsLocal(group.ranks[position]))
    {
        return;
    }
    State::Member& member = m_state->GetMember(group.id, position);
    member.requests.push_back({collective.Pad(group.GetSize()), std::move(done)});
    if (member.requests.size() == 1)
    {
        m_state->Start(m_state->groups.at(group.id), position);
    }
}

void
Communicator::Fail(const std::string& reason)
{
    m_state->failures.Post(0, reason);
}

void
Communicator::SetLocalNodes(std::vector<bool> isLocal)
{
    m_state->isLocal = std::move(isLocal);
}

bool
Communicator::IsLocal(Rank rank) const
{
    return m_state->isLocal.empty() || m_state->isLocal[GetCluster().GetNodeOf(rank)];
}

Elements
Communicator::ReadInput(const CollectiveCall& call,
                        uint32_t position,
                        uint64_t offset,
                        uint64_t bytes) const
{
    return HasValues() ? m_state->checker.Read(call, position, offset, bytes) : Elements();
}

const GpuCluster&
Communicator::GetCluster() const
{
    return m_state->cluster;
}

bool
Communicator::HasValues() const
{
    return m_state->hasValues;
}

const std::deque<RankGroup>&
Communicator::GetGroups() const
{
    return m_state->groups;
}

const CollectiveFindings&
Communicator::GetFindings() const
{
    return m_state->checker.found;
}

const std::string&
Communicator::GetFailure() const
{
    return m_state->failure;
}

std::string
Communicator::DescribeUnfinished() const
{
    for (const RankGroup& group : m_state->groups)
    {
        const std::vector<State::Member>& members = m_state->members[group.id].byPosition;
        const auto waiting = std::find_if(members.begin(), members.end(), [](const auto& member) {
            return !member.requests.empty();
        });
        if (waiting == members.end())
        {
            continue;
        }
        const auto absent = std::find_if(members.begin(), members.end(), [&](const auto& member) {
            return IsLocal(group.ranks[&member - members.data()]) &&
                   member.ended + member.requests.size() <= waiting->ended;
        });
        const auto name = [&](auto member) {
            return Concat("rank ", group.ranks[member - members.begin()]);
        };
        return name(waiting) + " has not ended " +
               ToString(waiting->requests.front().collective.kind) +
               Concat(' ', waiting->ended, " of group ", group.id) +
               (absent != members.end() ? ", which " + name(absent) + " has not entered" : "");
    }
    return "";
}

CollectiveTask::CollectiveTask(const CollectiveCall& call)
    : m_call(call),
      m_running(std::make_shared<bool>(true))
{
}

CollectiveTask::~CollectiveTask()
{
    *m_running = false;
}

const CollectiveCall&
CollectiveTask::GetCall() const
{
    return m_call;
}

const GpuCluster&
CollectiveTask::GetCluster() const
{
    return m_call.communicator->GetCluster();
}

Rank
CollectiveTask::GetRank() const
{
    return m_call.group->ranks[m_call.position];
}

uint64_t
CollectiveTask::GetShardBytes() const
{
    return m_call.collective.bytes / m_call.group->GetSize();
}

bool
CollectiveTask::HasValues() const
{
    return m_call.communicator->HasValues();
}

Elements
CollectiveTask::Read(uint64_t offset, uint64_t bytes) const
{
    return m_call.communicator->ReadInput(m_call, m_call.position, offset, bytes);
}

void
CollectiveTask::Write(uint64_t offset, const Elements& data)
{
    Communicator& communicator = *m_call.communicator;
    if (HasValues())
    {
        m_written += data.size();
        m_writtenSum += communicator.m_state->checker.Check(m_call, m_tolerance, offset, data);
        if (communicator.onResult)
        {
            communicator.onResult(m_call, offset, data);
        }
    }
}

void
CollectiveTask::Send(CollectiveMessage message, std::function<void()> onSent)
{
    message.operation = m_call.operation;
    message.from = GetRank();
    message.type = m_call.collective.type;
    message.bytes = std::max<uint64_t>(message.bytes, message.data.size());
    if (onSent)
    {
        onSent = [running = m_running, action = std::move(onSent)] {
            if (*running)
            {
                action();
            }
        };
    }
    m_call.communicator->m_state->carrier->Send(std::move(message), std::move(onSent));
}

void
CollectiveTask::After(Picoseconds delay, std::function<void()> action)
{
    ScheduleAt(NowPicoseconds() + delay, [running = m_running, action = std::move(action)] {
        if (*running)
        {
            action();
        }
    });
}

void
CollectiveTask::Finish()
{
    Communicator::State& state = *m_call.communicator->m_state;
    if (std::exchange(*m_running, false))
    {
        if (HasValues())
        {
            state.checker.CheckWhole(m_call, m_written, m_writtenSum);
        }
        state.End(m_call);
    }
}

void
CollectiveTask::Fail(const std::string& reason)
{
    m_call.communicator->Fail(reason);
}

} // namespace ns3::innet
