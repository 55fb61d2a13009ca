// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_LAYOUT_H
#define INNET_PISA_LAYOUT_H

#include "pisa-machine.h"

namespace ns3::innet::pisa
{

/**
 * Where a packet's state lies in the engine's memory: metadata first, then headers.
 *
 * A header is kept as its bytes on the wire, so that extracting and deparsing it are copies and a
 * program pays only for the fields that it touches. Scalar metadata is kept in native words.
 */
struct Layout
{
    /// Where one field is.
    struct FieldPlace
    {
        bool inSlot = false; ///< a native word; else bits in network order
        uint64_t bit = 0;    ///< its first bit, from the start of the memory
        Offset length = 0;   ///< of a varbit: the word that holds its length in bytes
        Offset valid = 0;    ///< its header's validity; 0 for metadata
    };

    /// Where one header is: a word of validity, a word of length if it has a varbit, its bytes.
    struct HeaderPlace
    {
        Offset valid = 0;         ///< the start of the record
        uint32_t recordBytes = 0; ///< the length of the record, in whole words
        Offset image = 0;         ///< its bytes, a varbit padded with zeros to its largest
        uint32_t bytes = 0;       ///< how many, without the varbit
        uint32_t varbitStart = 0; ///< bytes before the varbit
        uint32_t varbitMax = 0;   ///< its most bytes; 0 if there is none
    };

    /// Lays out a valid @p program.
    explicit Layout(const Program& program);

    std::vector<FieldPlace> fields;   ///< by field
    std::vector<HeaderPlace> headers; ///< by header; nothing for metadata
    std::vector<Offset> nextIndex;    ///< by stack
    uint32_t metadataBytes = 0;       ///< where metadata ends
    uint32_t stateBytes = 0;          ///< where headers end
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_LAYOUT_H
