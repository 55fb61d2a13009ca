// SPDX-License-Identifier: GPL-2.0-only

#include "innet-progress-bar.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <cstdio>
#include <limits>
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

} // namespace

ProgressBar::ProgressBar(std::string label)
    : m_label(std::move(label)),
      m_start(Clock::now()),
      m_nextDraw(m_start + std::chrono::seconds(1)),
      m_nextFraction(isatty(STDERR_FILENO) != 0 ? 1e-9 : std::numeric_limits<double>::infinity())
{
}

ProgressBar::~ProgressBar()
{
    Clear();
}

void
ProgressBar::Update(double fraction)
{
    if (!(fraction >= m_nextFraction))
    {
        return;
    }
    m_nextFraction = fraction + 1e-4;
    const Clock::time_point now = Clock::now();
    if (now < m_nextDraw)
    {
        return;
    }
    m_nextDraw = now + std::chrono::milliseconds(100);
    constexpr std::size_t WIDTH = 30;
    fraction = std::min(fraction, 1.0);
    std::string bar(static_cast<std::size_t>(fraction * WIDTH), '#');
    bar.resize(WIDTH, '.');
    const double elapsed = std::chrono::duration<double>(now - m_start).count();
    std::fprintf(stderr,
                 "\r%s [%s] %3.0f%%  %s left\033[K",
                 m_label.c_str(),
                 bar.c_str(),
                 100 * fraction,
                 FormatTimeLeft(elapsed * (1 - fraction) / fraction).c_str());
    m_drawn = true;
}

void
ProgressBar::Clear()
{
    if (std::exchange(m_drawn, false))
    {
        std::fputs("\r\033[K", stderr);
    }
}

} // namespace ns3::innet
