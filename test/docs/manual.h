// SPDX-License-Identifier: GPL-2.0-only

#ifndef MANUAL_H
#define MANUAL_H

#include <string>
#include <vector>

namespace ns3::innet
{

using Words = std::vector<std::string>;

/// A page of the manual, taken apart.
struct ManualPage
{
    std::string name;            ///< Its path in the repository.
    std::string prose;           ///< All but its code blocks.
    Words anchors;               ///< Of its headings, as GitHub names them.
    std::vector<Words> commands; ///< The lines of its code blocks that call innet, without "innet".
    Words spans;                 ///< What stands between backticks in the prose.
};

/// @return The README, and the pages in docs/ and its folders.
const std::vector<ManualPage>& GetManual();

/// @return The page that has this path in the repository.
const ManualPage& GetPage(const std::string& name);

/// A line of what a program prints for --help.
struct FlagHelp
{
    std::string name;     ///< With its dashes.
    std::string meaning;  ///< One line.
    std::string fallback; ///< The default.
};

/// @return The flags that a program of ours, such as "innet-sweep", lists for --help.
const std::vector<FlagHelp>& GetFlagHelp(const std::string& program);

/// @return The commands of the tool that have flags of their own.
Words ListCommandsWithFlags();

} // namespace ns3::innet

#endif // MANUAL_H
