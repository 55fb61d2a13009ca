// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CHUNK_SYMMETRY_H
#define INNET_CHUNK_SYMMETRY_H

#include "chunk-program.h"

namespace ns3::innet
{

/// A program with one lane, connection and link for each set of them that behave alike.
struct FoldedProgram
{
    ChunkProgram program;      ///< It has one member, and no values.
    std::vector<double> rates; ///< Of its links.
};

/**
 * Folds a program whose members all enter at once, on links that nothing else uses.
 *
 * Lanes are alike if they do the same, with lanes that are alike and over links that are alike
 * (colour refinement). Those then move in step, so one stands for all, with their load on a link
 * as its weight. A ring on identical nodes keeps as many lanes as a node has GPUs. In a large
 * program, routes that differ only in latency count as alike, and take their mean.
 */
FoldedProgram FoldProgram(const ChunkProgram& program, const GpuCluster& cluster);

} // namespace ns3::innet

#endif // INNET_CHUNK_SYMMETRY_H
