// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_PRESETS_H
#define OPAL_PRESETS_H

#include "opal-config.h"

#include "ns3/rl-environment.h"

namespace ns3::innet
{

constexpr uint32_t OPAL_PAPER_WORK_DIMS = 28; ///< The size of the paper's policy.

/**
 * The policy of the paper's benchmarks: 20 state values, 10 actions, 8 tilings of 6 tiles.
 * As when they were timed, epsilon decays from 0.1 at 32 bits and is 0 at the other widths.
 *
 * @param bits 8, 16 or 32, which have 4, 10 and 20 fraction bits
 * @param workDims the size: 1 is a bias alone, and each further one tiles one more dimension, in
 *        seven sets of one (CLS), then eight of two (CTM), then one of four (IMEM)
 */
OpalConfig MakePaperConfig(uint32_t bits, uint32_t workDims = OPAL_PAPER_WORK_DIMS);

/**
 * A starting point for any task: one set over all dimensions if there are up to four, and else
 * one for each dimension, in the nearest memory that has room.
 * Its width is that of the attribute Bits, if that is set.
 * @throws FitError if @p space exceeds the limits of @p build
 */
OpalConfig MakeOpalConfig(const EnvironmentSpace& space, OpalBuild build = {});

/// Gives @p config, which has its shape and format, the rates of learning of MakeOpalConfig.
void SetUsualRates(OpalConfig& config);

/**
 * @return @p setup without learning or exploring. Epsilon 0 would still explore once in 2^n
 * actions, so it decays from 1 to -1 instead: only the first action may be a random one.
 */
OpalSetup MakeGreedy(OpalSetup setup);

/// @return the real bounds and the actions of @p setup
EnvironmentSpace GetSpace(const OpalSetup& setup);

} // namespace ns3::innet

#endif // OPAL_PRESETS_H
