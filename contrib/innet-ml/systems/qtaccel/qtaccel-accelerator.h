// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_ACCELERATOR_H
#define QTACCEL_ACCELERATOR_H

#include "qtaccel-learner.h"

namespace ns3::innet
{

/**
 * A whole QTAccel design: its learners, on one clock. An FpgaDevice gives its cycles a time.
 *
 * @code
 * QtaccelAccelerator accelerator(design);
 * fpga->Load(design.profile, accelerator.GetDesign().GetNeeds());
 * accelerator.Request(1000000);
 * fpga->Run(accelerator);
 * Simulator::Run();
 * @endcode
 */
class QtaccelAccelerator : public FpgaLogic
{
  public:
    /// Builds the learners. Throws an InputError if @p design is not valid or does not fit.
    explicit QtaccelAccelerator(QtaccelDesign design);

    /// Lets each pipeline take @p samples more.
    void Request(uint64_t samples);

    uint64_t Advance(uint64_t cycles) override;

    /// Runs until all that was requested is written, outside time. @return The cycles it took.
    uint64_t Finish();

    const QtaccelDesign& GetDesign() const;           ///< @return With the attributes applied.
    QtaccelLearner& GetLearner(uint32_t index) const; ///< @return One Q table and its pipelines.
    QtaccelCounters GetCounters() const;              ///< @return The sums over all learners.

    /// Runs the sequential algorithm, once all is written. @return The table words that differ.
    uint64_t CountWrongEntries() const;

  private:
    QtaccelDesign m_design;                                  ///< What it was built from.
    std::vector<std::unique_ptr<QtaccelLearner>> m_learners; ///< One for each Q table.
    uint64_t m_samples = 0;                                  ///< Requested of each pipeline so far.
};

} // namespace ns3::innet

#endif // QTACCEL_ACCELERATOR_H
