// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TEST_PACKETS_H
#define INNET_PISA_TEST_PACKETS_H

#include "ns3/pisa-json.h"

namespace ns3::innet::pisa
{

/// A packet for a switch.
struct TestPacket
{
    uint32_t port = 0;          ///< where it arrives
    std::vector<uint8_t> bytes; ///< from the destination address on
};

/**
 * @return a random packet that takes some way through the parser of @p design and, where their keys
 *         are its fields, hits entries of the tables
 * @param ports those on which it may arrive; at least one
 */
TestPacket MakeTestPacket(const SwitchDesign& design,
                          const std::vector<uint32_t>& ports,
                          uint64_t seed);

/// @return the entries of @p table, constant or loaded
std::vector<const TableEntry*> ListEntries(const SwitchDesign& design, const Table& table);

/// @return for each entry of @p table, the packet of @p seed with its keys changed to hit that
/// entry
std::vector<TestPacket> MakePacketsForEachEntry(const SwitchDesign& design,
                                                const std::vector<uint32_t>& ports,
                                                uint64_t seed,
                                                const Table& table);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TEST_PACKETS_H
