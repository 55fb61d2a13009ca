// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_DESIGN_H
#define ALLREDUCE_DESIGN_H

#include "allreduce-estimate.h"

#include "ns3/pisa-helper.h"

namespace ns3::innet
{

/// An algorithm's switch program for some jobs, with the window and the timeouts that suit it.
struct AllReduceDesign
{
    /**
     * @param plan Has its jobs placed. Its settings, and the options that were open, are filled in.
     * @param algorithm The plan's.
     * @param switches Has the target.
     * @param longestLag How far a worker may rightly be behind the others; it adds to patience.
     */
    AllReduceDesign(AllReducePlan& plan,
                    const AllReduceAlgorithm& algorithm,
                    PisaHelper& switches,
                    Picoseconds longestLag);

    PisaHelper::SharedProgram program; ///< Of every switch.
    pisa::Fit fit;                     ///< Its place on the target.
    Picoseconds passLatency = 0;       ///< Of one pass through it.
    AllReduceEstimate estimate;        ///< The closed form.
};

} // namespace ns3::innet

#endif // ALLREDUCE_DESIGN_H
