// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FILES_READ_H
#define INNET_FILES_READ_H

#include <set>
#include <string>

namespace ns3::innet
{

/// @return The paths that NoteRead has been given since the last call.
std::set<std::string> TakeFilesRead();

} // namespace ns3::innet

#endif // INNET_FILES_READ_H
