// SPDX-License-Identifier: GPL-2.0-only

#include "innet-fatal-guard.h"

#include "ns3/innet-interrupt.h"
#include "ns3/innet-log.h"

#include <cstdlib>
#include <utility>

namespace ns3::innet
{

namespace
{

const FatalGuard* g_innermost = nullptr;

} // namespace

FatalGuard::FatalGuard(std::string message, int status)
    : m_message(std::move(message)),
      m_status(status),
      m_outer(std::exchange(g_innermost, this)),
      m_handler(std::set_terminate(Leave))
{
}

FatalGuard::~FatalGuard()
{
    std::set_terminate(m_handler);
    g_innermost = m_outer;
}

void
FatalGuard::Leave()
{
    LogError(g_innermost->m_message);
    RemoveUnfinished();
    std::_Exit(g_innermost->m_status);
}

} // namespace ns3::innet
