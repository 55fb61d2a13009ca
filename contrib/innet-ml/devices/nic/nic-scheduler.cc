// SPDX-License-Identifier: GPL-2.0-only
// The part of NicChip that decides who runs when, and plays their steps.

#include "nic-chip.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// The farthest that the chip runs ahead, so that firmware which never rests can be stopped.
constexpr NicCycles MAX_LEAD = NicCycles{1} << 20;

/// The steps that GetDeadline looks through in each context.
constexpr int LOOKAHEAD_STEPS = 256;

/// The cores of a spare island on the NFP. With this as a constant, a search of them unrolls.
constexpr size_t USUAL_CORES = 4;

} // namespace

inline void
NicChip::Choose(Core& core) const
{
    // On a busy core, one of the very next contexts is mostly ready.
#pragma GCC unroll 3
    for (uint32_t turn = 1; turn <= 3; ++turn)
    {
        const uint32_t neighbour = (core.last + turn) % NIC_MAX_CONTEXTS;
        if (core.ready[neighbour] <= core.free)
        {
            core.chosen = neighbour;
            core.next = core.free + m_profile.contextSwitch + core.step[neighbour]->compute;
            return;
        }
    }
    // Sort by (start, places after the last context) in one integer, so as not to branch.
    NicCycles best = NEVER * NIC_MAX_CONTEXTS;
#pragma GCC unroll 8
    for (uint32_t turn = 0; turn < NIC_MAX_CONTEXTS; ++turn)
    {
        const NicCycles ready = core.ready[(core.last + 1 + turn) % NIC_MAX_CONTEXTS];
        best = std::min(best, std::max(ready, core.free) * NIC_MAX_CONTEXTS + turn);
    }
    const auto key = static_cast<uint64_t>(best);
    const auto start = static_cast<NicCycles>(key / NIC_MAX_CONTEXTS);
    core.chosen = (core.last + 1 + key) % NIC_MAX_CONTEXTS;
    core.next =
        start == NEVER ? NEVER : start + m_profile.contextSwitch + core.step[core.chosen]->compute;
}

inline void
NicChip::Yield(Core& core, NicCycles now, NicCycles ready) const
{
    core.busy += m_profile.contextSwitch;
    core.ready[core.chosen] = ready;
    core.free = now;
    core.last = core.chosen;
    core.held = false;
    Choose(core);
}

void
NicChip::Keep(Core& core, const Step* next) const
{
    core.step[core.chosen] = next;
    core.held = true;
    core.next = m_now + next->compute;
}

void
NicChip::Wake(const NicContext& context, NicCycles cycle)
{
    Core& core = m_cores[context.m_core];
    core.ready[context.m_slot] = cycle;
    if (!core.held)
    {
        Choose(core);
    }
}

inline NicChip::Core&
NicChip::GetEarliest()
{
    const auto among = [cores = m_cores.data()](size_t count) -> Core& {
        Core* earliest = cores;
#pragma GCC unroll 3
        for (size_t core = 1; core < count; ++core)
        {
            // The same core often goes on, so a branch is faster than a conditional move.
            if (__builtin_expect(cores[core].next < earliest->next, 0))
            {
                earliest = &cores[core];
            }
        }
        return *earliest;
    };
    return m_cores.size() == USUAL_CORES ? among(USUAL_CORES) : among(m_cores.size());
}

inline NicCycles
NicChip::Access(const Step& step, NicCycles now)
{
    const NicCycles granted = std::max(now, m_ports[step.port]);
    m_ports[step.port] = granted + step.hold;
    if (m_busShared && step.port == BUS)
    {
        m_busUse.emplace_back(granted, granted + step.hold);
    }
    return granted + step.latency;
}

void
NicChip::PlayControl(Core& core, const Step& step)
{
    NicContext& self = *core.contexts[core.chosen];
    m_now = core.next;
    core.held = true;
    if (step.kind == Step::POLL)
    {
        NicCycles ready = Access(step, m_now) + self.m_pauses.front();
        if (*step.word >= step.value)
        {
            ready -= self.m_pauses.front();
            self.m_pauses.pop_front();
            ++core.step[core.chosen];
        }
        Yield(core, m_now, ready);
    }
    else if (step.kind == Step::SIGNAL)
    {
        NicContext& target = *self.m_targets.front();
        self.m_targets.pop_front();
        if (target.m_awaited == step.value)
        {
            target.m_awaited = NicContext::SIGNALS;
            Wake(target, m_now + step.latency);
        }
        else
        {
            target.m_raised[step.value] =
                std::min(target.m_raised[step.value], m_now + step.latency);
        }
        Keep(core, &step + 1);
    }
    else if (step.kind == Step::WAIT)
    {
        const NicCycles raised = self.m_raised[step.value];
        self.m_raised[step.value] = NEVER;
        self.m_awaited = raised == NEVER ? step.value : NicContext::SIGNALS;
        ++core.step[core.chosen];
        Yield(core, m_now, raised);
    }
    else
    {
        self.Resume();
        core.step[core.chosen] = self.m_steps.data();
        if (self.m_blocked)
        {
            Yield(core, m_now, NEVER);
        }
        else
        {
            Keep(core, self.m_steps.data());
        }
    }
}

void
NicChip::Run(NicCycles outside)
{
    while (!m_busUse.empty() && m_busUse.front().second <= outside)
    {
        m_busUse.pop_front();
    }
    // A message put in from outside takes a ring's latency to wake a context.
    const auto horizon = [&] {
        return outside + (m_ringWaiters > 0 ? m_profile.ringRemote : MAX_LEAD);
    };
    NicCycles limit = horizon();
    while (!m_cores.empty())
    {
        Core& core = GetEarliest();
        const NicCycles now = core.next;
        if (now > limit)
        {
            return;
        }
        const Step& step = *core.step[core.chosen];
        if (step.kind == Step::OUTSIDE && now > outside)
        {
            return;
        }
        ++m_played;
        core.busy += step.compute;
        if (step.kind == Step::ACCESS)
        {
            core.step[core.chosen] = &step + 1;
            Yield(core, now, Access(step, now));
            *step.word += step.value;
        }
        else
        {
            PlayControl(core, step);
            limit = horizon();
        }
    }
}

NicCycles
NicChip::GetDeadline() const
{
    // Plain accesses may be played late, as nothing outside sees them. Without contention, when
    // could a context first do anything else?
    NicCycles deadline = NEVER;
    NicCycles next = NEVER;
    for (const Core& core : m_cores)
    {
        next = std::min(next, core.next);
        for (uint32_t slot = 0; slot < core.slots; ++slot)
        {
            const Step* step = core.step[slot];
            if (core.ready[slot] == NEVER)
            {
                continue;
            }
            NicCycles cycle = slot == core.chosen
                                  ? core.next
                                  : std::max(core.ready[slot], core.next) + step->compute;
            for (int i = 0; i < LOOKAHEAD_STEPS && cycle < deadline && step->kind == Step::ACCESS;
                 ++i, ++step)
            {
                cycle += step->latency + step[1].compute;
            }
            deadline = std::min(deadline, cycle);
        }
    }
    return std::max(deadline, next);
}

} // namespace ns3::innet
