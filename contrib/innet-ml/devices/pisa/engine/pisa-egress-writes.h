// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_EGRESS_WRITES_H
#define INNET_PISA_EGRESS_WRITES_H

#include "pisa-layout.h"

namespace ns3::innet::pisa
{

/**
 * Finds what must be put back between the copies of a multicast. Internal to the engine.
 *
 * @return the words of a packet's state, by number, that a v1model program's egress and checksums
 *         can write. Nothing if they are many, or if egress can do more than write fields: change
 *         the packet's length, clone it or recirculate it.
 */
std::optional<std::vector<uint32_t>> FindEgressWrites(const Program& program, const Layout& layout);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_EGRESS_WRITES_H
