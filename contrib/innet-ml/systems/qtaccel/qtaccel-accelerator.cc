// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-accelerator.h"

#include "qtaccel-reference.h"

#include <limits>

namespace ns3::innet
{

QtaccelAccelerator::QtaccelAccelerator(QtaccelDesign design)
    : m_design(std::move(design))
{
    m_design.settings = ApplyQtaccelAttributes(m_design.settings);
    // Before any table is allocated: the device bounds their size.
    FitFpga(m_design.GetNeeds(), m_design.profile);
    for (uint32_t learner = 0; learner < m_design.settings.GetLearners(); ++learner)
    {
        m_learners.push_back(m_design.settings.HasProbabilityTable()
                                 ? MakeQtaccelSampler(m_design, learner)
                                 : MakeQtaccelPipeline(m_design, learner));
    }
}

void
QtaccelAccelerator::Request(uint64_t samples)
{
    m_samples += samples;
    for (const auto& learner : m_learners)
    {
        learner->Request(samples);
    }
}

uint64_t
QtaccelAccelerator::Advance(uint64_t cycles)
{
    uint64_t longest = 0;
    for (const auto& learner : m_learners)
    {
        longest = std::max(longest, learner->Advance(cycles));
    }
    return longest;
}

uint64_t
QtaccelAccelerator::Finish()
{
    return Advance(std::numeric_limits<uint64_t>::max());
}

const QtaccelDesign&
QtaccelAccelerator::GetDesign() const
{
    return m_design;
}

QtaccelLearner&
QtaccelAccelerator::GetLearner(uint32_t index) const
{
    return *m_learners.at(index);
}

QtaccelCounters
QtaccelAccelerator::GetCounters() const
{
    QtaccelCounters sum;
    for (const auto& learner : m_learners)
    {
        const QtaccelCounters& counters = learner->GetCounters();
        sum.updates += counters.updates;
        sum.collisions += counters.collisions;
        sum.saturations += counters.saturations;
        sum.stalls += counters.stalls;
        sum.reward += counters.reward;
    }
    return sum;
}

uint64_t
QtaccelAccelerator::CountWrongEntries() const
{
    uint64_t wrong = 0;
    for (uint32_t learner = 0; learner < m_learners.size(); ++learner)
    {
        wrong += m_learners[learner]->ReadTables().CountDifferences(
            RunQtaccelReference(m_design, learner, m_samples));
    }
    return wrong;
}

} // namespace ns3::innet
