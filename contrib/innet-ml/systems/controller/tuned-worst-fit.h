// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_TUNED_WORST_FIT_H
#define INNET_TUNED_WORST_FIT_H

#include "controller-paths.h"

#include <vector>

namespace ns3::innet
{

/// One implementation of worst-fit. All give the same path as PlainWorstFit(), ties included.
struct WorstFitSearch
{
    const char* name;                                         ///< "plain", "pruned" or "avx2"
    int32_t (*find)(const FlowLinks& links, Capacity demand); ///< the path, or NO_PATH
};

/// @return the searches that this processor can run: the reference first, the fastest last
const std::vector<WorstFitSearch>& WorstFitSearches();

} // namespace ns3::innet

#endif
