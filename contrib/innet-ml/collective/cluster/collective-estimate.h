// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_ESTIMATE_H
#define INNET_COLLECTIVE_ESTIMATE_H

#include "collective-cluster.h"

namespace ns3::innet
{

/// All that an operation sends over one path: a connection, or a GPU's copies over NVLink.
struct CollectiveFlow
{
    /// Flows of one strand, such as the hops of one ring, wait for each other, and so advance
    /// together. Strands are numbered from 0.
    uint32_t strand = 0;
    std::vector<DirectedLink> links{}; ///< One may come twice, and then carries twice as much.
    double wireBytes = 0;              ///< What each of them carries, headers included.
    double packets = 0;                ///< On each link of the fabric, unless they are RoCE's.
};

/// How an operation goes when all its ranks enter it at once, and nothing else uses its links.
struct CollectiveEstimate
{
    Picoseconds duration = 0;            ///< Until the last rank has finished.
    std::vector<CollectiveFlow> flows{}; ///< What it sends.
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_ESTIMATE_H
