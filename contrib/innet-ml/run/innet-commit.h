// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COMMIT_H
#define INNET_COMMIT_H

#include "innet-file-record.h"

#include <string>
#include <vector>

/**
 * @file
 * Replaces several files of a folder as one. All is forced to the disk in a staging folder, with
 * a plan. One rename of that folder then decides: before it the old result stands, and after it
 * any command can finish moving the new one in.
 */

namespace ns3::innet
{

/// What is to change in a folder.
struct CommitPlan
{
    WrittenFiles staged;              ///< The new files.
    WrittenFiles earlier;             ///< Ours that go, unless they have been changed.
    std::vector<std::string> markers; ///< Those that say a result is whole: out first, in last.
};

/**
 * Moves the files of @p staging, a folder in @p folder, into place. A file in the way that is not
 * as we wrote it gets another name. After a WriteError, the folder is as before.
 */
void CommitFiles(const std::string& folder, const std::string& staging, const CommitPlan& plan);

/// @return Whether a kill or a power cut has left a commit that is decided but not finished.
bool HasUnfinishedCommit(const std::string& folder);

/// Finishes such a commit, if there is one. The caller holds the folder's lock.
void FinishCommit(const std::string& folder);

} // namespace ns3::innet

#endif // INNET_COMMIT_H
