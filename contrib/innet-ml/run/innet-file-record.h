// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FILE_RECORD_H
#define INNET_FILE_RECORD_H

#include "ns3/innet-document.h"

#include <map>
#include <string>
#include <vector>

namespace ns3::innet
{

/// The file in which a folder records what we wrote there.
constexpr const char* FILE_RECORD = ".innet-files.json";

/// The file that marks the page of a run or a sweep, which is a result of its own.
constexpr const char* REPORT_PAGE = "report.html";

/// Names of files inside a folder, each with the digest of what we wrote to it.
using WrittenFiles = std::map<std::string, std::string>;

/// The files of each result in a folder, by the one that marks it as whole, such as summary.json.
using FileRecord = std::map<std::string, WrittenFiles>;

/// @return REPORT_PAGE, the figures that its text @p page names, and those that any run has.
std::vector<std::string> ListPageFiles(const std::string& page);

/// @return A folder's record. Release 0.1.0 kept none, so there the names that it writes count.
FileRecord ReadFileRecord(const std::string& folder);

/// @return The content of FILE_RECORD.
std::string FormatFileRecord(const FileRecord& record);

/// @return The files as a list of pairs.
Document DescribeWrittenFiles(const WrittenFiles& files);

/// Reads such a list, and leaves out any name that leads out of the folder.
WrittenFiles ReadWrittenFiles(const Document& list);

/// @return The digest that a record keeps of a file; empty if there is no plain file.
std::string DigestWritten(const std::string& path);

/// @return Whether @p name is that of a file inside a folder, at any depth.
bool StaysInside(const std::string& name);

} // namespace ns3::innet

#endif // INNET_FILE_RECORD_H
