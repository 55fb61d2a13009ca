// SPDX-License-Identifier: GPL-2.0-only

#include "opal-schedule.h"

namespace ns3::innet
{

namespace
{

using Schedule = std::vector<std::vector<uint32_t>>;

/// The firmware's tuned estimates of what a task costs.
constexpr uint32_t BIAS_WEIGHT = 5;
constexpr std::array<uint32_t, OPAL_TIERS> TIER_WEIGHTS{8, 13, 16};

size_t
GetQuota(size_t tasks, size_t minions, size_t minion)
{
    return tasks / minions + (minion < tasks % minions ? 1 : 0);
}

/// The balanced scheduler: the dearest task first, to the least loaded core and minion.
class Balancer
{
  public:
    /// Start with no task placed.
    Balancer(size_t tasks, uint32_t minions, uint32_t contextsPerCore)
        : m_tasks(tasks),
          m_cores(GetMinionCore(minions - 1, contextsPerCore) + 1),
          m_costs(minions),
          m_schedule(minions)
    {
        for (uint32_t minion = 0; minion < minions; ++minion)
        {
            Core& core = m_cores[GetMinionCore(minion, contextsPerCore)];
            core.first = core.minions == 0 ? minion : core.first;
            m_costs[minion] = core.minions++; // later contexts start later
            core.cost += m_costs[minion];
            core.room += GetQuota(tasks, minions, minion);
        }
        // On a partly used core, the firmware takes the unused contexts off these unsigned costs,
        // which wrap. Its first minions, and with two or more unused the whole core, then look
        // dear and get the cheapest tasks. The measured times show this clearly.
        const auto unused = static_cast<uint32_t>(m_cores.size() * contextsPerCore - 1 - minions);
        for (uint32_t minion = m_cores.back().first; minion < minions; ++minion)
        {
            m_costs[minion] -= unused;
        }
        m_cores.back().cost += unused > 1 ? UINT32_MAX : 0;
    }

    /// Give @p task, of @p weight, to a minion that has room.
    void Place(uint32_t task, uint32_t weight)
    {
        Core& core = ChooseCore();
        const uint32_t minion = ChooseMinion(core);
        m_schedule[minion].push_back(task);
        m_costs[minion] += weight;
        core.cost += weight;
        --core.room;
    }

    /// @return the tasks of each minion
    const Schedule& GetSchedule() const
    {
        return m_schedule;
    }

  private:
    /// The load of a core.
    struct Core
    {
        uint32_t first{0};   ///< Its first minion.
        uint32_t minions{0}; ///< How many it has.
        size_t room{0};      ///< Tasks that they may still take.
        uint64_t cost{0};    ///< Of the tasks that they have.
    };

    /// @return the core with room that has the least cost for each minion; the last among equals
    Core& ChooseCore()
    {
        Core* best = &m_cores.front();
        for (Core& core : m_cores)
        {
            if (core.room > 0 &&
                (best->room == 0 || core.cost * best->minions <= best->cost * core.minions))
            {
                best = &core;
            }
        }
        return *best;
    }

    /// @return the cheapest minion of @p core with room; the first among equals
    uint32_t ChooseMinion(const Core& core) const
    {
        const auto hasRoom = [this](uint32_t minion) {
            return m_schedule[minion].size() < GetQuota(m_tasks, m_schedule.size(), minion);
        };
        uint32_t best = core.first;
        for (uint32_t minion = core.first; minion < core.first + core.minions; ++minion)
        {
            if (hasRoom(minion) && (!hasRoom(best) || m_costs[minion] < m_costs[best]))
            {
                best = minion;
            }
        }
        return best;
    }

    size_t m_tasks;                ///< In all.
    std::vector<Core> m_cores;     ///< Those that have a minion.
    std::vector<uint32_t> m_costs; ///< By minion.
    Schedule m_schedule;           ///< So far.
};

} // namespace

uint32_t
CountMinions(const OpalBuild& build, const OpalSetup& setup)
{
    return setup.workerLimit > 0 ? std::min(setup.workerLimit, build.workers) : build.workers;
}

std::vector<OpalTask>
ListTasks(const OpalSetup& setup, const OpalTiling& tiling)
{
    std::vector<OpalTask> tasks;
    for (const OpalSet& set : tiling)
    {
        tasks.insert(tasks.end(),
                     set.dims.empty() ? 1 : setup.tilingsPerSet,
                     {static_cast<uint32_t>(set.dims.size()), set.location});
    }
    return tasks;
}

std::vector<std::vector<uint32_t>>
ScheduleTasks(const std::vector<OpalTask>& tasks,
              uint32_t minions,
              OpalScheduler scheduler,
              uint32_t contextsPerCore)
{
    if (scheduler == OpalScheduler::BALANCED)
    {
        Balancer balancer(tasks.size(), minions, contextsPerCore);
        for (auto task = static_cast<uint32_t>(tasks.size()); task-- > 0;)
        {
            balancer.Place(task,
                           tasks[task].dims == 0 ? BIAS_WEIGHT
                                                 : TIER_WEIGHTS[tasks[task].location]);
        }
        return balancer.GetSchedule();
    }
    Schedule schedule(minions);
    uint32_t next = 0;
    for (uint32_t minion = 0; minion < minions; ++minion)
    {
        for (uint32_t i = 0; i < GetQuota(tasks.size(), minions, minion); ++i)
        {
            schedule[minion].push_back(scheduler == OpalScheduler::NAIVE ? next++
                                                                         : minion + i * minions);
        }
    }
    return schedule;
}

} // namespace ns3::innet
