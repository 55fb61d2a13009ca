// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_LEARNER_H
#define QTACCEL_LEARNER_H

#include "qtaccel-design.h"
#include "qtaccel-tables.h"

#include "ns3/fpga-device.h"

#include <functional>
#include <memory>

namespace ns3::innet
{

/// What a pipeline's last stage writes in one cycle.
struct QtaccelWrite
{
    uint64_t firstCycle = 0; ///< In which the sample was in stage 1. The first cycle is 0.
    uint64_t cycle = 0;      ///< At whose end the memory takes it.
    uint32_t pipeline = 0;   ///< Among all of the design's.
    uint32_t state = 0;      ///< The row.
    uint32_t action = 0;     ///< The column.
    int32_t q = 0;           ///< The new value.
    bool writesBest = false; ///< Whether Qmax changes too.
    QtaccelBest best;        ///< The state's word of Qmax afterwards.
};

/// What has happened in a learner.
struct QtaccelCounters
{
    uint64_t updates = 0;     ///< Samples that were written to the table.
    uint64_t collisions = 0;  ///< Samples that the other pipeline overwrote.
    uint64_t saturations = 0; ///< Updates whose result was too large for the format.
    uint64_t stalls = 0;      ///< Cycles in which a probability table waited for a write.
    double reward = 0;        ///< The sum over all samples, in units of the last bit.
};

/// One Q table and the pipelines that work on it, cycle by cycle. Cycles count only while busy.
class QtaccelLearner : public FpgaLogic
{
  public:
    /// Told of a write. It returns whether it wants the next one too.
    using WriteObserver = std::function<bool(const QtaccelWrite&)>;

    /// Lets each pipeline take @p samples more. It goes on from where it stopped.
    void Request(uint64_t samples)
    {
        m_requested += samples;
    }

    /// Sets the observer. Without one, the model is faster.
    void Observe(WriteObserver observer)
    {
        m_observer = std::move(observer);
    }

    /// @return What has happened so far.
    const QtaccelCounters& GetCounters() const
    {
        return m_counters;
    }

    /// @return A copy of what the memories hold now.
    virtual QtaccelTables ReadTables() const = 0;

  protected:
    /// Tells the observer, which must be set, of @p write.
    void Notify(const QtaccelWrite& write)
    {
        if (!m_observer(write))
        {
            m_observer = nullptr;
        }
    }

    uint64_t m_requested = 0;   ///< Samples that each pipeline has yet to begin.
    QtaccelCounters m_counters; ///< What has happened.
    WriteObserver m_observer;   ///< May be empty.
};

/// @return The four-stage pipelines of one learner of a valid Q-learning or SARSA design.
std::unique_ptr<QtaccelLearner> MakeQtaccelPipeline(const QtaccelDesign& design, uint32_t learner);

/// @return The pipeline of one learner of a valid Boltzmann or EXP3 design.
std::unique_ptr<QtaccelLearner> MakeQtaccelSampler(const QtaccelDesign& design, uint32_t learner);

} // namespace ns3::innet

#endif // QTACCEL_LEARNER_H
