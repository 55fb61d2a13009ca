// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NS3_VERSIONS_H
#define INNET_NS3_VERSIONS_H

#include <functional>

/// @file
/// Every shim for a difference between versions of ns-3. Elsewhere the code keeps to what all of
/// them share.

namespace ns3::innet
{

/// ns-3.35 cannot schedule a lambda. All versions can do Schedule(delay, &RunAction, lambda).
inline void
RunAction(const std::function<void()>& action)
{
    action();
}

} // namespace ns3::innet

#endif // INNET_NS3_VERSIONS_H
