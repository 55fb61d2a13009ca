// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_REPEAT_H
#define JOB_REPEAT_H

#include "job-runner.h"

namespace ns3::innet
{

/// Repeats the last iteration of @p outcome, which has one or more, until it has @p iterations.
void RepeatLastIteration(JobOutcome& outcome, uint32_t iterations);

} // namespace ns3::innet

#endif // JOB_REPEAT_H
