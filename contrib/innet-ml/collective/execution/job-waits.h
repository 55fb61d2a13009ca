// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_WAITS_H
#define JOB_WAITS_H

#include "job-runner.h"

namespace ns3::innet
{

/**
 * Counts as exposed the time that ranks wait for peers whom only communication has made late.
 * Who leaves a collective first depends on how its chunks take turns, and is no bubble.
 * @param free The same job, to its end, with communication that takes no time.
 */
void ExposeWaits(JobOutcome& outcome, const JobOutcome& free);

} // namespace ns3::innet

#endif // JOB_WAITS_H
