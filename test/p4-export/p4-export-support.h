// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_EXPORT_SUPPORT_H
#define INNET_P4_EXPORT_SUPPORT_H

#include "ns3/pisa-engine.h"

#include <map>
#include <optional>

namespace ns3::innet
{

using Bytes = std::vector<uint8_t>;
using Packets = std::vector<pisa::Departure>;                 ///< Each with its port, in order.
using PacketsByPort = std::map<uint32_t, std::vector<Bytes>>; ///< In order on each port.

/// A program, with what to load and to send.
struct ExportCase
{
    pisa::Program program;
    pisa::Entries entries;
    Packets packets;
    uint32_t pipes = 1;
};

/// Random expressions over fields of many widths and both signs, with every operation.
ExportCase MakeArithmeticCase(uint32_t seed);

/// Every kind of key, table and register, a stack and a checksum; and names that P4 reserves.
ExportCase MakeStatefulCase();

/// Multicast, clones, resubmission, recirculation, and a loopback port into a second pipe. What
/// leaves does not depend on the order in which the passes of different packets interleave.
ExportCase MakeReplicatingCase();

/// Hashes of headers of which each packet has only some; and an error that ingress assigns.
ExportCase MakeAbsentHeadersCase();

/// Fits Tofino, and uses each extern that the TNA printer knows.
ExportCase MakeChipCase();

/// Fits Tofino: clones from both controls with several kept lists, two resubmits, and multicast.
ExportCase MakeMirroringCase();

/// Fits Tofino: parser errors, hashes of odd widths, digests, the time and priorities.
ExportCase MakeOddsAndEndsCase();

/**
 * Random packets that follow the parser's transitions and often hit the entries; some are cut
 * short.
 * @param small The fields, "header.field", that stay below 4, since they are indices.
 */
Packets MakeTraffic(const pisa::Program& program,
                    const pisa::Entries& entries,
                    const std::vector<uint32_t>& ports,
                    size_t count,
                    const std::vector<std::string>& small = {});

/// @return what our engine sends for the case's packets
PacketsByPort RunEngine(const ExportCase& test);

/// @return the frames of a little-endian pcap file, each with its time in the file's own unit
std::vector<std::pair<uint64_t, Bytes>> ReadPcap(const std::string& path);

/// Compiles v1model source with p4c. @return The path of the JSON; throws with p4c's messages.
std::string CompileForBmv2(const std::string& source);

/// @return why RunBmv2 cannot run here, if it cannot
std::optional<std::string> WhyNoBmv2();

/**
 * Gives @p packets to the real simple_switch, in a network namespace of its own.
 * @param expected Says which ports to open and how much to wait for; nothing else.
 */
PacketsByPort RunBmv2(const std::string& json,
                      const std::string& commands,
                      const Packets& packets,
                      const PacketsByPort& expected);

/// @return @p packets, with those of each port in the order of their bytes
PacketsByPort Sorted(PacketsByPort packets);

/// @return the length and the bytes, for a message
std::string ToHex(const Bytes& bytes);

/// @return the first difference between the two, or nothing
std::string Compare(const PacketsByPort& expected, const PacketsByPort& actual);

} // namespace ns3::innet

#endif // INNET_P4_EXPORT_SUPPORT_H
