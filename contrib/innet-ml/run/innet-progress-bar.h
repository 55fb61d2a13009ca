// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PROGRESS_BAR_H
#define INNET_PROGRESS_BAR_H

#include <chrono>
#include <mutex>
#include <string>

namespace ns3::innet
{

/// A bar with the time left, on standard error. It shows only on a terminal, after a second.
class ProgressBar
{
  public:
    /// @param label What is under way.
    explicit ProgressBar(std::string label);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    /// @param fraction From 0 to 1. Calls that move it by under 0.01% cost one comparison.
    void Update(double fraction);

    /// Runs the simulator, and meanwhile shows its time too. No event is added for that.
    void Simulate();

  private:
    using Clock = std::chrono::steady_clock;

    void Draw();

    std::string m_label;          ///< What is under way.
    Clock::time_point m_start;    ///< When it began.
    Clock::time_point m_nextDraw; ///< No drawing before this.
    double m_nextFraction = 1e-9; ///< No look at the clock below this.
    double m_fraction = 0;        ///< The share done; 0 while it is not known.
    bool m_simulating = false;    ///< Whether the simulator has a time to show.
    std::mutex m_mutex;           ///< Held to draw, and to change what is drawn.
};

} // namespace ns3::innet

#endif // INNET_PROGRESS_BAR_H
