// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_ALGORITHM_H
#define SWITCHML_ALGORITHM_H

#include "allreduce-algorithm.h"

namespace ns3::innet
{

/// AllReduce in the switches: our SwitchML program or, with --program, a user's own.
class SwitchMlAlgorithm : public AllReduceAlgorithm
{
  public:
    /// @return What our program is built for under @p plan.
    static SwitchMlLayout GetLayout(const AllReducePlan& plan);

    AllReduceTraits GetTraits(const AllReducePlan& plan) const override;
    pisa::Program MakeProgram(const AllReducePlan& plan) const override;
    pisa::Entries MakeEntries(const AllReducePlan& plan,
                              const pisa::Program& program,
                              NodeId node) const override;
    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t job) const override;
};

} // namespace ns3::innet

#endif // SWITCHML_ALGORITHM_H
