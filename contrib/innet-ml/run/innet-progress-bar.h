// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PROGRESS_BAR_H
#define INNET_PROGRESS_BAR_H

#include <chrono>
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

    /// Removes the bar, so that other text can be printed.
    void Clear();

  private:
    using Clock = std::chrono::steady_clock;

    std::string m_label;          ///< What is under way.
    Clock::time_point m_start;    ///< When it began.
    Clock::time_point m_nextDraw; ///< No drawing before this.
    double m_nextFraction;        ///< No look at the clock below this.
    bool m_drawn = false;         ///< Whether the bar is on the screen.
};

} // namespace ns3::innet

#endif // INNET_PROGRESS_BAR_H
