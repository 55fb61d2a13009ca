// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_SIDES_H
#define INNET_PISA_SIDES_H

/**
 * @file
 * Ingress and egress as a chip has them: each gets its fields from a parser of its own, and gives
 * them to a deparser of its own.
 */

#include "pisa-touches.h"

#include <array>

namespace ns3::innet::pisa
{

/// What surrounds the control of ingress or of egress.
struct Side
{
    bool isEgress = false;    ///< which of the two
    std::vector<Id> states;   ///< of its parser, each before those it leads to, loops apart
    std::vector<Id> parsed;   ///< the headers that the parser can make valid
    std::vector<Id> emitted;  ///< the headers that the deparser sends and that can be valid
    std::vector<bool> given;  ///< by field: whether the parser or the chip writes it
    std::vector<bool> filled; ///< by field: whether that can leave it other than zero
    std::vector<bool> kept;   ///< by field: whether more than an emit reads it afterwards
};

using Sides = std::array<Side, 2>; ///< Ingress, then egress.

/// @return the control of @p side
const Block& ControlOf(const Program& program, const Side& side);

/// @return the sides of @p program, which is for TNA or T2NA
Sides FindSides(const Program& program);

/// @return the headers that @p statement of a parser can make valid
std::vector<Id> HeadersMadeValid(const Program& program, const Statement& statement);

/// @return the annotation called @p name, or null
const Annotation* FindAnnotation(const Annotations& annotations, const std::string& name);

/// @return the first argument of the annotation called @p name, if it is a number; else @p absent
uint64_t NumberOf(const Annotations& annotations, const std::string& name, uint64_t absent);

/// @return the fields that the program's `@name("ingress", "field", ...)` name for @p side
std::vector<std::pair<Id, const Annotation*>> FindPragmas(const Program& program,
                                                          const Side& side,
                                                          const std::string& name);

/// @return whether @p field has a fixed place among the bytes of a header
bool IsOnWire(const Program& program, Id field);

/// Some bits of one byte of the header vector.
struct VectorByte
{
    uint64_t id = 0;  ///< the same for fields that must share the byte
    uint8_t mask = 0; ///< the bits
};

/// @return the bytes that hold the bits of @p touch
std::vector<VectorByte> BytesOf(const Program& program, const Touch& touch);

/// @return the different bytes of those @p touches that are of kind @p use, in order
std::vector<VectorByte> BytesOf(const Program& program, const Touches& touches, Touch::Use use);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_SIDES_H
