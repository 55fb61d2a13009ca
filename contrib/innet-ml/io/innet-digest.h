// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DIGEST_H
#define INNET_DIGEST_H

#include <string>
#include <string_view>

namespace ns3::innet
{

/// @return 16 hexadecimal digits (FNV-1a) that tell accidental changes apart, not deliberate ones.
std::string DigestText(std::string_view text);

/// @return The same of a file, which may be larger than memory; empty if it cannot be read.
std::string DigestFile(const std::string& path);

} // namespace ns3::innet

#endif // INNET_DIGEST_H
