// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-guard.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

namespace
{

/// The dimensions of the state.
enum Dimension : uint8_t
{
    RATE,
    LEVEL,
    SIZE,
    RETURN,
    LOAD,
};

constexpr double MOST_SHARES = 5;    ///< The highest rate that the agent tells apart.
constexpr double MOST_JUNK = 10;     ///< In shares: the most that a source is charged for.
constexpr double FULL_FRAME = 1514;  ///< Bytes.
constexpr double MOST_RETURN = 0.03; ///< TCP's delayed ACKs are 2.2% of its data.
constexpr double FULL_LOAD = 0.97;   ///< Whole frames in a step do not add up to the rate exactly.
/// Of any action, so that one never tried, whose value is 0, is preferred to one that does nothing.
constexpr double ACTION_COST = 0.1;

/// @return @p bytes, over the time of a digest, as a multiple of @p share
double
ToShares(double bytes, const uint64_t* fields, uint64_t share)
{
    const double seconds = static_cast<double>(std::max<uint64_t>(fields[DDOS_ELAPSED], 1)) / 1e6;
    return 8 * bytes / seconds / static_cast<double>(share);
}

/// Below zero, so that a policy of zeros is optimistic and tries every action.
double
PayShared(const uint64_t* fields)
{
    const bool full = static_cast<double>(fields[DDOS_LOAD]) >= FULL_LOAD * DDOS_UNIT;
    return (full ? -1 : static_cast<double>(fields[DDOS_GOODPUT]) / DDOS_UNIT) - 1;
}

/// Likewise.
double
PayBytes(const uint64_t* fields, const DdosGuardSettings& settings)
{
    // The victim reports whole steps, however short the guard's own window was.
    const double step = ToMicroseconds(static_cast<double>(settings.step));
    const double steps =
        std::max(1.0, std::round(static_cast<double>(fields[DDOS_ELAPSED]) / step));
    const double fair = static_cast<double>(settings.share) / 8e6 * step * steps;
    return std::clamp(static_cast<int32_t>(fields[DDOS_CREDIT]) / fair, -MOST_JUNK, 2.0) - 2;
}

} // namespace

AgentDesign
MakeDdosDesign(const DdosGuardSettings& settings)
{
    const DdosLevels levels(settings.actions);
    const auto count = static_cast<uint32_t>(levels.drops.size());
    const bool guarded = settings.actions == DdosActions::GUARDED;
    AgentDesign design;
    design.space = {{0, 0, 0, 0, 0},
                    {MOST_SHARES, static_cast<double>(count), 1, MOST_RETURN, 1},
                    levels.CountActions()};
    design.sets = {{RATE}, {RATE, LEVEL}, {SIZE, LEVEL}, {RETURN, LEVEL}, {LOAD, RATE}};
    // A table does not generalise: with more bins of rate, a guard's few attackers leave some
    // empty.
    design.bins = {2, guarded ? count : 1, 1, 2, 1};
    design.gamma = guarded && settings.reward != DdosReward::VERDICT ? 0.8 : 0;
    return design;
}

std::vector<double>
MakeDdosState(const uint64_t* fields, uint64_t share)
{
    const auto get = [fields](DdosField field) { return static_cast<double>(fields[field]); };
    return {std::min(ToShares(get(DDOS_BYTES_IN), fields, share), MOST_SHARES),
            get(DDOS_LEVEL),
            std::min(get(DDOS_BYTES_IN) / std::max(get(DDOS_PACKETS_IN), 1.0) / FULL_FRAME, 1.0),
            std::min(get(DDOS_BYTES_OUT) / std::max(get(DDOS_BYTES_IN), 1.0), MOST_RETURN),
            get(DDOS_LOAD) / DDOS_UNIT};
}

DdosGuard::DdosGuard(pisa::Engine& engine,
                     SiteAgent& agent,
                     const DdosGuardSettings& settings,
                     Observer observer)
    : m_engine(engine),
      m_agent(agent),
      m_settings(settings),
      m_levels(settings.actions),
      m_observer(std::move(observer)),
      m_moves(DDOS_SLOTS)
{
    engine.BindExtern(DDOS_DIGEST, [this](const pisa::ExternCall& call) { Judge(call.args); });
    agent.SetActionCallback([this](uint32_t action, uint64_t tag) { Act(action, tag); });
    engine.SetDefault({DDOS_RULES, {}, DDOS_RULE_ACTION, {m_levels.first}});
    Pace();
    CutBatch();
}

uint32_t
DdosGuard::GetQuota() const
{
    return m_quota;
}

uint64_t
DdosGuard::GetRulesInstalled() const
{
    return m_rulesInstalled;
}

double
DdosGuard::GetReward(const uint64_t* fields) const
{
    if (m_settings.reward != DdosReward::VERDICT)
    {
        return m_settings.reward == DdosReward::SHARED ? PayShared(fields)
                                                       : PayBytes(fields, m_settings);
    }
    const auto verdict = static_cast<int32_t>(fields[DDOS_VERDICT]);
    const Move& move = m_moves[fields[DDOS_SOURCE] % DDOS_SLOTS];
    if (verdict == 0)
    {
        return 0;
    }
    if (m_settings.actions == DdosActions::GUARDED)
    {
        return (verdict < 0 ? 1 : -1) * (static_cast<double>(move.to) - move.from) - ACTION_COST;
    }
    const double height = move.to / static_cast<double>(m_levels.drops.size() - 1);
    return verdict < 0 ? height - 1 : -height;
}

void
DdosGuard::Judge(const uint64_t* fields)
{
    DdosDecision decision;
    decision.source = fields[DDOS_SOURCE];
    uint32_t& awaited = m_moves[decision.source % DDOS_SLOTS].awaited;
    // Asking again would pay that answer for what an older one did. An idle agent has lost it.
    if (awaited == decision.source && m_agent.GetDone() < m_agent.GetAccepted())
    {
        return;
    }
    decision.level = fields[DDOS_LEVEL];
    decision.reward = GetReward(fields);
    decision.asked = NowPicoseconds();
    const uint64_t tag = m_nextTag++;
    const auto key = static_cast<int32_t>(decision.source);
    if (m_agent.Ask(MakeDdosState(fields, m_settings.share), decision.reward, key, tag))
    {
        m_asked[tag] = decision;
        awaited = decision.source;
    }
}

void
DdosGuard::Act(uint32_t action, uint64_t tag)
{
    DdosDecision decision = m_asked.at(tag);
    m_asked.erase(tag);
    const uint32_t from = std::exchange(decision.level, m_levels.Move(decision.level, action));
    decision.answered = decision.effective = NowPicoseconds();
    m_moves[decision.source % DDOS_SLOTS] = {from, decision.level, decision.answered};
    m_batch[decision.source] = decision;
    if (m_settings.localTable)
    {
        const uint64_t cell = MakeLocalAction(decision.source, decision.level);
        Write(DDOS_LOCAL, decision.source % DDOS_SLOTS, cell);
        m_observer(decision);
    }
}

void
DdosGuard::Pace()
{
    const Picoseconds each = m_agent.GetTimePerDecision();
    m_quota = each == 0 ? DDOS_FIRST_QUOTA
                        : std::clamp<Picoseconds>(m_settings.deadline / each, 1, DDOS_SLOTS);
    Write(DDOS_QUOTA, 0, m_quota);
    ScheduleAt(NowPicoseconds() + m_settings.step, [this] { Pace(); });
}

void
DdosGuard::CutBatch()
{
    const Picoseconds now = NowPicoseconds();
    ScheduleAt(now + m_settings.ruleDelay,
               [this, batch = std::exchange(m_batch, {})] { Install(batch); });
    ScheduleAt(now + m_settings.rulePeriod, [this] { CutBatch(); });
}

void
DdosGuard::Install(const Batch& batch)
{
    for (auto [source, decision] : batch)
    {
        if (m_ruled.size() == DDOS_SLOTS) // the oldest rule makes room
        {
            m_engine.DeleteEntry({DDOS_RULES, {m_ruled.front()}});
            m_ruled.pop_front();
        }
        m_engine.SetEntry({DDOS_RULES, {source}, DDOS_RULE_ACTION, {decision.level}});
        if (m_engine.CountEntries(DDOS_RULES) > m_ruled.size())
        {
            m_ruled.push_back(source);
        }
        ++m_rulesInstalled;

        if (const uint32_t slot = source % DDOS_SLOTS; m_moves[slot].answered == decision.answered)
        {
            Write(DDOS_LOCAL, slot, 0);
        }
        if (!m_settings.localTable)
        {
            decision.effective = NowPicoseconds();
            m_observer(decision);
        }
    }
}

void
DdosGuard::Write(const char* name, uint32_t index, uint64_t value)
{
    m_engine.WriteRegister({name, index, value});
}

} // namespace ns3::innet
