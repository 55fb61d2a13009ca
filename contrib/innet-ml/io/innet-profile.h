// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PROFILE_H
#define INNET_PROFILE_H

#include "innet-document.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * Loads a device profile: a TOML file with `format = 1` and a `kind`.
 * @param nameOrPath A built-in profile, such as "tofino", or the path of a user's file.
 * @param kind The kind of device that the caller models; a profile of another is refused.
 */
Document LoadProfile(const std::string& nameOrPath, const std::string& kind);

/// @return The text of that profile, comments included, without checking it.
std::string ReadProfileText(const std::string& nameOrPath);

/// @return The names of the built-in profiles of a kind.
std::vector<std::string> ListProfiles(const std::string& kind);

} // namespace ns3::innet

#endif // INNET_PROFILE_H
