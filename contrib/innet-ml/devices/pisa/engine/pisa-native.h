// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_NATIVE_H
#define INNET_PISA_NATIVE_H

/**
 * @file
 * Turns the commonest instructions of a lowered program into machine code. Internal to the engine.
 *
 * Such code is itself a Handler, with the instruction's operands built in, and runs on into that of
 * the next. It keeps nothing on the stack or, between instructions, in registers. So it and the
 * ordinary handlers can follow each other in any order, and those alone run a program alike.
 */

#include "pisa-machine.h"

#include <map>

namespace ns3::innet::pisa
{

struct Store;

/// What a handler does. Each is named after that handler, which says what its operands are.
enum class Form : uint8_t
{
    STOP,
    ALWAYS,
    SET_WORD,
    SET_TWO_WORDS,
    MOVE_WORD,
    MOVE_TWO_WORDS,
    IS_CONSTANT,
    IS_EQUAL,
    IS_LESS,
    TEST_WINDOW,
    LOAD_WINDOW,
    DEPOSIT_WINDOW,
    MERGE_WINDOW,
    FILL_WINDOW,
    LOAD_ADDRESS,
    FILL_ADDRESS,
    DEPOSIT,
    ON_SCALARS,
    EXTRACT,
    OPEN_CELL,
    CLOSE_CELL,
    ZERO_UNLESS_VALID,
    LOOKUP_EXACT
};

/// A Form, with the arguments of its handler's template.
struct Meaning
{
    Form form;            ///< which handler
    uint32_t size = 0;    ///< the bytes of its window or cell, or the number of its keys
    bool wanted = true;   ///< the outcome of its test on which it jumps
    Op op = Op::CONSTANT; ///< its arithmetic
};

using Meanings = std::map<Handler, Meaning>; ///< Of the handlers that have machine code.

/// @name Each adds the handlers of one pisa-compile*.cc
/// @{
void DescribeMoves(Meanings& meanings);
void DescribeTests(Meanings& meanings);
void DescribeArithmetic(Meanings& meanings);
void DescribeFields(Meanings& meanings);
void DescribeParser(Meanings& meanings);
void DescribeTables(Meanings& meanings);
void DescribeCells(Meanings& meanings);
/// @}

/// @return all of those
Meanings ListMeanings();

/**
 * Gives @p code, which was lowered for a store like @p store, machine code for its handlers.
 * It stays as it was on another processor than x86-64, under AddressSanitizer,
 * which could not see into it, or where the system lets no program make code
 */
void MakeNative(Code& code, const Store& store);

/// For tests: whether programs that are lowered from now on are given to MakeNative().
inline bool g_makesNative = true;

} // namespace ns3::innet::pisa

#endif // INNET_PISA_NATIVE_H
