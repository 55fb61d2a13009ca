// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CHUNK_ALONE_H
#define INNET_CHUNK_ALONE_H

#include "chunk-symmetry.h"

#include <map>

namespace ns3::innet
{

/// @return The seconds that @p program takes, slice by slice, on idle links of these @p rates.
double RunEverySlice(const ChunkProgram& program,
                     const ChunkSizes& sizes,
                     const std::vector<double>& rates);

/// @return The seconds by which the first member is then done before the last. Of many loops, only
/// enough to settle are run.
double TimeLead(const ChunkProgram& program, ChunkSizes sizes, const std::vector<double>& rates);

/**
 * Times a program whose members all enter at once, on links that nothing else uses.
 *
 * It runs the folded program. If that has many loops, it runs only enough to settle, and twice as
 * many; the difference is what steady loops cost. The repeated steps of a long ring are skipped
 * in the same way.
 */
class ChunkTimer
{
  public:
    /// Neither @p program nor @p cluster is needed afterwards.
    ChunkTimer(const ChunkProgram& program, const GpuCluster& cluster);

    /// @return The seconds until the last member has finished.
    double GetSeconds(const ChunkSizes& sizes);

  private:
    double SkipRepeats(ChunkSizes sizes); ///< @return The time, with all its loops.
    double Run(const ChunkSizes& sizes);  ///< @return The time, with nothing skipped.
    double GetBusiestLink(const ChunkSizes& sizes) const; ///< @return The seconds that it works.

    /// @return The seconds that each link works.
    std::vector<double> ListLinkSeconds(const ChunkSizes& sizes) const;

    /// @return The seconds of a loop in the lane or connection that is slowest by itself.
    double GetSlowestStage(const ChunkSizes& sizes) const;

    FoldedProgram m_folded;                            ///< What is run.
    std::map<std::array<uint64_t, 4>, double> m_times; ///< Of the runs so far, by their sizes.
};

} // namespace ns3::innet

#endif // INNET_CHUNK_ALONE_H
