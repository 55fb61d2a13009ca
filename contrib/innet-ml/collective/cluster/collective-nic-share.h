// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_NIC_SHARE_H
#define INNET_COLLECTIVE_NIC_SHARE_H

#include "collective-host-profile.h"

namespace ns3::innet
{

/**
 * A GPU reaches only the NICs beside it. So where some of a host's GPUs are in use, and @p nics
 * gives each of all its GPUs as many, those of the idle GPUs are idle too.
 * @return How many of a node's @p nics serve the @p gpus that are in use.
 */
inline uint32_t
CountNicsInUse(const GpuHostProfile& host, uint32_t gpus, uint32_t nics)
{
    return gpus < host.gpus && nics % host.gpus == 0 ? nics / host.gpus * gpus : nics;
}

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_NIC_SHARE_H
