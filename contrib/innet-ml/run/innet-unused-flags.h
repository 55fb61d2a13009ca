// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_UNUSED_FLAGS_H
#define INNET_UNUSED_FLAGS_H

#include <string>
#include <vector>

namespace ns3::innet
{

class RunRecord;

/// Tells the user, of each flag in @p names that was changed, that it has no effect and @p why.
void NoticeUnused(RunRecord& run, const std::vector<std::string>& names, const std::string& why);

} // namespace ns3::innet

#endif // INNET_UNUSED_FLAGS_H
