// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_OWN_ALGORITHM_H
#define TRAINING_OWN_ALGORITHM_H

#include "ns3/allreduce-algorithm.h"

#include <memory>
#include <string>

namespace ns3::innet
{

/**
 * The whole main() of a script with an AllReduce algorithm of its own. The script gets the flags of
 * the `switchml` scenario and, with --workload, those of `training`. Its algorithm is the default
 * of --algorithm, beside the built-in ones.
 * @return The exit status.
 */
int RunAllReduceAlgorithm(const std::string& name,
                          std::shared_ptr<const AllReduceAlgorithm> algorithm,
                          int argc,
                          char** argv);

} // namespace ns3::innet

#endif // TRAINING_OWN_ALGORITHM_H
