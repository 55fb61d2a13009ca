// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TO_TNA_H
#define INNET_PISA_TO_TNA_H

/**
 * @file
 * Turns a v1model program into the TNA program that does the same on a Tofino. The allocator places
 * the result and the TNA export prints it, so that both speak of one program.
 */

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/// Something that the chip cannot do as v1model does.
struct TnaGap
{
    std::string feature;   ///< what, and the way out
    SourceLocation source; ///< where, if known
};

/// What MapOntoTna has to say of its result.
struct TnaNotes
{
    /// With any, the result only takes about the room that the program would: do not load it.
    std::vector<TnaGap> gaps;
    std::vector<Id> ports;    ///< the fields that hold a port's number
    std::vector<Id> sessions; ///< those that hold a mirror session's
    bool usesQueues = false;  ///< whether queue n of each port must be given priority n
};

/**
 * Rewrites a v1model @p program that LowerForChip has lowered. It refuses nothing. Tables, actions,
 * registers, counters and meters keep their ids and names; fields and headers keep their names.
 * @param architecture TNA or T2NA
 */
TnaNotes MapOntoTna(Program& program, Architecture architecture);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TO_TNA_H
