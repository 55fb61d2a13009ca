// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RUN_WATCH_H
#define INNET_RUN_WATCH_H

#include <string>
#include <utility>

/**
 * @file
 * A process that SIGKILL or a crash ends cannot remove its unfinished files. So the tool and the
 * run that it has started each do that when the other ends so.
 */

namespace ns3::innet
{

/// The tool's side.
class RunWatch
{
  public:
    RunWatch();
    ~RunWatch();
    RunWatch(const RunWatch&) = delete;
    RunWatch& operator=(const RunWatch&) = delete;

    /// @return The environment variable that the run must get.
    std::pair<std::string, std::string> GetVariable() const;

    /// Removes what the run, which has ended, has left unfinished.
    void TidyUp() const;

  private:
    int m_notes; ///< A file in memory, which the run inherits.
};

/// Tells the tool, if it has started this process, of a staging folder and whether its parent is
/// new.
void TellRunWatch(const std::string& staging, bool parentIsNew);

/// Where the end of the parent would kill this process, makes it say so and tidy up first.
void TidyUpIfOrphaned();

} // namespace ns3::innet

#endif // INNET_RUN_WATCH_H
