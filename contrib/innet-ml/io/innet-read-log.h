// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_READ_LOG_H
#define INNET_READ_LOG_H

#include <string>

namespace ns3::innet
{

/// Names a file to which a program adds the path of each file that it reads, with a NUL after it.
constexpr const char* READ_LOG_VARIABLE = "INNET_READ_LOG";

/**
 * Tells a sweep that this run depends on a file, so that it notices when the file changes.
 * ReadBinaryFile and the readers built on it do so themselves.
 */
void NoteRead(const std::string& path);

/// Remembers what a file was given as, for the error if it turns out to be of another kind.
void DescribeInput(const std::string& path, const std::string& description);

/// @return "; " and what DescribeInput said of @p path, or "".
std::string GetInputDescription(const std::string& path);

} // namespace ns3::innet

#endif // INNET_READ_LOG_H
