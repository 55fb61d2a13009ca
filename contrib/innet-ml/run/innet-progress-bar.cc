// SPDX-License-Identifier: GPL-2.0-only

#include "innet-progress-bar.h"

#include "ns3/innet-interrupt.h"
#include "ns3/innet-log.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <fmt/core.h>
#include <future>
#include <unistd.h>
#include <utility>

namespace ns3::innet
{

namespace
{

std::string
FormatTimeLeft(double seconds)
{
    const auto whole = static_cast<int64_t>(std::min(seconds, 1e9)) + 1;
    if (whole < 120)
    {
        return Concat(whole, " s");
    }
    return whole < 7200 ? Concat(whole / 60, " min") : Concat(whole / 3600, " h");
}

bool
IsWatched()
{
    const bool isTerminal = isatty(STDERR_FILENO) != 0 || !GetEnvironment("INNET_TERMINAL").empty();
    return isTerminal && !GetVerbosity().quiet;
}

} // namespace

ProgressBar::ProgressBar(std::string label)
    : m_label(std::move(label)),
      m_start(Clock::now()),
      m_nextDraw(m_start + std::chrono::seconds(1))
{
}

ProgressBar::~ProgressBar()
{
    LogProgress("");
}

void
ProgressBar::Update(double fraction)
{
    if (fraction >= m_nextFraction)
    {
        const std::lock_guard lock(m_mutex);
        m_nextFraction = fraction + 1e-4;
        m_fraction = std::min(fraction, 1.0);
        Draw();
    }
}

void
ProgressBar::Simulate()
{
    std::future<void> watcher;
    // However the simulator ends, the promise goes first, and the future then waits for the thread.
    std::promise<void> running;
    if (IsWatched())
    {
        const InterruptsHeld held; // The thread inherits this, so that signals stay with ours.
        watcher = std::async(std::launch::async, [this, end = running.get_future()] {
            for (bool going = true; going;)
            {
                going = end.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout;
                const std::lock_guard lock(m_mutex);
                m_simulating = going;
                going ? Draw() : LogProgress("");
            }
        });
    }
    Simulator::Run();
}

void
ProgressBar::Draw()
{
    const Clock::time_point now = Clock::now();
    if (now < m_nextDraw || !IsWatched())
    {
        return;
    }
    m_nextDraw = now + std::chrono::milliseconds(100);
    std::string line = m_label;
    if (m_fraction > 0)
    {
        const double elapsed = std::chrono::duration<double>(now - m_start).count();
        line += fmt::format(" [{:.<30}] {:3.0f}%  {} left",
                            std::string(static_cast<std::size_t>(m_fraction * 30), '#'),
                            100 * m_fraction,
                            FormatTimeLeft(elapsed * (1 - m_fraction) / m_fraction));
    }
    if (m_simulating)
    {
        // The clock is one word, which is only read here and only shown, so it needs no lock.
        line += Concat("  ", FormatRounded(1e3 * Simulator::Now().GetSeconds()), " ms simulated");
    }
    LogProgress(line);
}

} // namespace ns3::innet
