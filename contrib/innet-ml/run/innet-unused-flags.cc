// SPDX-License-Identifier: GPL-2.0-only

#include "innet-unused-flags.h"

#include "innet-run-record.h"

namespace ns3::innet
{

void
NoticeUnused(RunRecord& run, const std::vector<std::string>& names, const std::string& why)
{
    for (const auto& name : names)
    {
        if (run.GetFlags().IsChanged(name))
        {
            run.Notice(Concat("--", name, " has no effect ", why));
        }
    }
}

} // namespace ns3::innet
