// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_INTRINSICS_H
#define INNET_PISA_INTRINSICS_H

#include "pisa-layout.h"

#include "ns3/pisa-architecture.h"

#include <array>

namespace ns3::innet::pisa
{

/// Where the engine finds a TNA program's intrinsic metadata, and which of it the program uses.
struct Intrinsics
{
    /// A field that has no effect until it is assigned.
    struct Guarded
    {
        Offset value = 0; ///< the field
        Offset valid = 0; ///< its validity
    };

    /// A field of eg_intr_md, in the bytes before a packet.
    struct Bits
    {
        uint32_t first = 0; ///< from the header's start
        uint32_t width = 0; ///< how many
    };

    /// Looks them up for a valid @p program. Throws InputError if it uses one that is not
    /// simulated.
    Intrinsics(const Program& program, const Layout& layout);

    /// @name Metadata of ingress
    /// @{
    Offset ingressTimestamp, ingressError, ingressDrop, bypass, queue, toCpu, rid;
    Offset level1Exclusion, level2Exclusion, level1Hash, level2Hash;
    Guarded port;
    std::array<Guarded, 2> groups;
    /// @}

    /// @name Metadata of egress
    /// @{
    Offset egressTimestamp, egressDrop, egressIsValid;
    Bits egressPort, enqueueDepth, enqueueTime, dequeueDepth, queueTime;
    Bits egressRid, egressRidFirst, egressQueue, length;
    /// @}

    /// By deparser, ingress first: T2NA's mirror_io_select, or 0 in TNA.
    std::array<Offset, 2> mirrorsOutput{};

    uint32_t ingressPrefix;    ///< the bytes before a packet at the ingress parser
    uint32_t egressPrefix;     ///< and at the egress parser
    bool readsParserError;     ///< whether ingress wants packets that failed to parse
    uint32_t standardFields{}; ///< a bit for each StandardField whose like the program uses
};

/// @return the bytes before a packet at a parser of @p program, which is for TNA
uint32_t PrefixBytes(const Program& program, bool inEgress);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_INTRINSICS_H
