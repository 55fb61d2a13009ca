// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-guard.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

namespace
{

constexpr uint32_t FIRST_QUOTA = 4; ///< Until an agent has shown its speed.
constexpr uint32_t KEY_BITS = 24;   ///< Keys that are made up lie in 0.0.0.0/8, as no source does.

uint32_t
ToCell(double chance)
{
    return static_cast<uint32_t>(chance * DDOS_CERTAIN);
}

} // namespace

DdosGuard::DdosGuard(pisa::Engine& engine,
                     SiteAgent* agent,
                     const DdosGuardSettings& settings,
                     Observer observer)
    : m_engine(engine),
      m_agent(agent),
      m_settings(settings),
      m_levels(settings.actions),
      m_observer(std::move(observer)),
      m_shedder(settings.sources)
{
    engine.BindExtern(DDOS_DIGEST, [this](const pisa::ExternCall& call) {
        DdosDigest digest;
        std::copy_n(call.args, digest.size(), digest.begin());
        Hear(digest);
    });
    if (agent != nullptr)
    {
        agent->SetActionCallback(
            [this](uint32_t action, uint64_t tag) { Act(m_asked.extract(tag).mapped(), action); });
    }
    for (uint32_t level = 0; level < m_levels.drops.size(); ++level)
    {
        Write(DDOS_CHANCES, level, ToCell(m_levels.drops[level]));
    }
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

void
DdosGuard::Hear(const DdosDigest& digest)
{
    const Picoseconds now = NowPicoseconds();
    const auto source = static_cast<uint32_t>(digest[DDOS_SOURCE]);
    const auto level = static_cast<uint32_t>(digest[DDOS_LEVEL]);
    Slot& slot = m_slots[source % DDOS_SLOTS];
    const bool known = slot.track.GetSource() == source;
    if (known)
    {
        slot.track.Add(digest, now, m_levels.drops.at(level), m_settings.share);
        const double credit = slot.track.GetWindow().credit;
        slot.verdict = credit != 0 ? credit : slot.verdict;
    }
    else
    {
        slot = {};
        slot.track = DdosTrack(digest, now);
        slot.key = static_cast<int32_t>(source);
    }
    m_shedder.SetLoad(GetDdosLoad(digest));
    m_shedder.Hear(slot.track, level, now);
    if (known)
    {
        Judge(slot);
    }
    WriteChances();
}

void
DdosGuard::Judge(Slot& slot)
{
    const DdosConduct& conduct = slot.track.GetConduct();
    DdosDecision decision;
    decision.source = slot.track.GetSource();
    decision.level = slot.track.GetWindow().level;
    decision.asked = NowPicoseconds();
    decision.reward =
        slot.asked < 0 ? 0
                       : GetDdosReward(m_settings, slot.move, slot.track, m_shedder, slot.verdict);
    if (m_agent == nullptr)
    {
        slot.asked = decision.asked;
        slot.move.look = conduct.GetLook();
        Act(decision, m_settings.rule.GetRank(conduct, m_shedder));
        return;
    }
    if (++m_spent == m_quota)
    {
        Write(DDOS_ROUND, 0, 0);
    }
    // Asking again would pay that answer for what an older one did. An idle agent has lost it.
    if (slot.answered < slot.asked && m_agent->GetDone() < m_agent->GetAccepted())
    {
        return;
    }
    RationLessons(slot);
    const uint64_t tag = m_nextTag++;
    if (m_agent->Ask(MakeDdosState(m_settings, slot.track, m_shedder),
                     decision.reward,
                     slot.key,
                     tag))
    {
        m_asked[tag] = decision;
        slot.asked = decision.asked;
        slot.move.look = conduct.GetLook();
        slot.move.due = GetDeservedRank(conduct, slot.move.look, m_shedder);
        slot.situation = 4 * slot.move.look + (m_shedder.IsCrowd(slot.move.look) ? 2 : 0) +
                         (conduct.Yields() ? 1 : 0);
    }
}

// OPaL measures an error against the value that a flow saw at its last decision, so the updates of
// a crowd would add up and overshoot. An agent learns nothing from a key that it has not seen.
void
DdosGuard::RationLessons(Slot& slot)
{
    if (m_settings.actions != DdosActions::RANKED || slot.asked < 0 ||
        m_agent->GetDesign().mode != AgentMode::LEARN)
    {
        return;
    }
    const Picoseconds now = NowPicoseconds();
    Picoseconds& taught = m_taught[{slot.situation, slot.move.to}];
    if (taught < slot.asked)
    {
        taught = now;
        return;
    }
    slot.key = static_cast<int32_t>(m_nextTag % (1U << KEY_BITS));
}

void
DdosGuard::Act(DdosDecision decision, uint32_t action)
{
    const uint32_t from = std::exchange(decision.level, m_levels.Move(decision.level, action));
    decision.answered = NowPicoseconds();
    Slot& slot = m_slots[decision.source % DDOS_SLOTS];
    const bool owns = slot.track.GetSource() == decision.source;
    // The trusted are never dropped, so no policy may trust a source that would not make way.
    if (m_settings.actions == DdosActions::RANKED && decision.level == DDOS_TRUSTED &&
        !(owns && slot.track.GetConduct().Yields()))
    {
        decision.level = DDOS_SUSPECT;
    }
    m_batch[decision.source] = decision;
    if (!owns)
    {
        return; // it has lost its slot meanwhile, and gets only a rule
    }
    slot.move.from = from;
    slot.move.to = decision.level;
    slot.answered = decision.answered;
    slot.pardoned = false;
    if (m_settings.localTable)
    {
        const uint64_t cell = MakeLocalAction(decision.source, decision.level);
        Write(DDOS_LOCAL, decision.source % DDOS_SLOTS, cell);
        TakeEffect(decision);
    }
}

void
DdosGuard::TakeEffect(DdosDecision decision)
{
    m_shedder.Move(decision.source, decision.level);
    WriteChances();
    decision.effective = NowPicoseconds();
    m_observer(decision);
}

// TCP's first packet after a timeout meets the old rank, and its loss would double the wait.
void
DdosGuard::Pardon(uint32_t source)
{
    if (m_settings.actions == DdosActions::RANKED && m_settings.localTable)
    {
        m_slots[source % DDOS_SLOTS].pardoned = true;
        Write(DDOS_LOCAL, source % DDOS_SLOTS, MakeLocalAction(source, DDOS_UNPROVEN));
    }
}

void
DdosGuard::WriteChances()
{
    for (uint32_t rank = 0; m_settings.actions == DdosActions::RANKED && rank < DDOS_RANKS; ++rank)
    {
        const double chance = m_shedder.GetChance(rank);
        if (ToCell(std::exchange(m_levels.drops[rank], chance)) != ToCell(chance))
        {
            Write(DDOS_CHANCES, rank, ToCell(chance));
        }
    }
}

void
DdosGuard::Pace()
{
    const Picoseconds now = NowPicoseconds();
    m_shedder.EndStep();
    if (std::exchange(m_spent, 0) < m_quota)
    {
        for (const uint32_t source : m_shedder.EndRound(now))
        {
            Pardon(source);
        }
        ++m_round;
    }
    Write(DDOS_ROUND, 0, m_round);
    WriteChances();
    const Picoseconds each = m_agent != nullptr ? m_agent->GetTimePerDecision() : 0;
    m_quota = each == 0 ? FIRST_QUOTA
                        : std::clamp<Picoseconds>(m_settings.deadline / each, 1, DDOS_SLOTS);
    ScheduleAt(now + m_settings.step, [this] { Pace(); });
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
    for (const auto& [source, decision] : batch)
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

        const Slot& slot = m_slots[source % DDOS_SLOTS];
        if (slot.answered == decision.answered && !slot.pardoned)
        {
            Write(DDOS_LOCAL, source % DDOS_SLOTS, 0);
        }
        if (!m_settings.localTable)
        {
            TakeEffect(decision);
        }
    }
}

void
DdosGuard::Write(const char* name, uint32_t index, uint64_t value)
{
    m_engine.WriteRegister({name, index, value});
}

} // namespace ns3::innet
