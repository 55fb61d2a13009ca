// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_LOG_H
#define INNET_LOG_H

#include <string>

/**
 * @file
 * What the tool and a run say to the user, on standard error. Models use NS_LOG.
 */

namespace ns3::innet
{

/// How much is said: the values of --quiet and --verbose.
struct Verbosity
{
    bool quiet = false;   ///< Errors only. It wins over verbose.
    bool verbose = false; ///< Details too.
};

/// @return This program's setting.
Verbosity& GetVerbosity();

void LogError(const std::string& text);  ///< Says "error: text", always.
void LogNotice(const std::string& text); ///< Says "notice: text".
void LogInfo(const std::string& text);   ///< Says @p text, unless it is empty.
void LogDetail(const std::string& text); ///< Says "verbose: text", with --verbose.

/// Draws a line for a terminal, which the next message replaces. Empty text removes it.
void LogProgress(const std::string& text);

/// Prints a result on standard output. With --quiet, it does so only if it is @p json.
void PrintSummary(const std::string& text, bool json = false);

} // namespace ns3::innet

#endif // INNET_LOG_H
