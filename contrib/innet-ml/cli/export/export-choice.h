// SPDX-License-Identifier: GPL-2.0-only

#ifndef EXPORT_CHOICE_H
#define EXPORT_CHOICE_H

#include "ns3/cli-export-target.h"

#include <map>

namespace ns3::innet
{

/// @return What --target takes, each name once.
std::vector<std::string> ListTargetNames();

/// A scenario with its flags, and what can be exported of it.
class ExportSource
{
  public:
    /// @param program The scenario's. @param flags What the user gave it.
    ExportSource(std::string program, std::vector<std::string> flags);

    /**
     * @return The design, as the scenario shapes it for the target @p name.
     * @throws InputError if it has nothing for that target; the message names those that work.
     */
    const Document& GetDesign(const std::string& name);

    /// Writes the design for the target @p name. @return Notices.
    std::vector<std::string> Write(const std::string& name, OutputFolder& folder);

  private:
    /// @return The design with one more flag, unless @p flag is empty.
    const Document& Describe(const std::string& flag);

    /// @return The design for a target, whether or not it has the section that this needs.
    const Document& DescribeFor(const std::string& name);

    /// @return Whether an export for the target @p name succeeds.
    bool Works(const std::string& name);

    std::string m_program;                     ///< The scenario's.
    std::vector<std::string> m_flags;          ///< The user's.
    bool m_hasTarget;                          ///< Whether it shapes its switches to a chip.
    bool m_choosesSite;                        ///< Whether it has agents, and no site was given.
    std::map<std::string, Document> m_designs; ///< By the added flag.
};

} // namespace ns3::innet

#endif // EXPORT_CHOICE_H
