// SPDX-License-Identifier: GPL-2.0-only

#ifndef VERILOG_IMAGES_H
#define VERILOG_IMAGES_H

#include "ns3/qtaccel-design.h"

#include <string>

/**
 * @file
 * The $readmemh files of a design: a word on each line, in hexadecimal.
 */

namespace ns3::innet
{

/// @return A learner's moves table, in the layout that qtaccel_world.v describes.
std::string PrintMovesImage(const QtaccelDesign& design, uint32_t learner);

/// @return A learner's reward table.
std::string PrintRewardsImage(const QtaccelDesign& design, uint32_t learner);

/**
 * Runs the model as qtaccel_tb.v runs the design: in two halves, each of which ends drained.
 * @param cycles An even number, at least 8.
 * @return For each cycle and pipeline, the word of the trace port, or zero if nothing is written.
 */
std::string PrintExpectedTrace(const QtaccelDesign& design, uint32_t cycles);

} // namespace ns3::innet

#endif // VERILOG_IMAGES_H
