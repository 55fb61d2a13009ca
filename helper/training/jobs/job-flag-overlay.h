// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_FLAG_OVERLAY_H
#define JOB_FLAG_OVERLAY_H

#include "ns3/innet-flags.h"

#include <map>

namespace ns3::innet
{

/**
 * Flags for a second way to run a scenario. Those that the first way has too keep its defaults,
 * until the scenario knows which way it takes.
 */
class FlagOverlay
{
  public:
    /// @param flags The scenario's, which has those of the first way. It must outlive this.
    explicit FlagOverlay(Flags& flags);

    /// @return Where the second way declares its flags, before Offer.
    Flags& GetOwn();

    /// Adds them to the scenario's. A choice that both have takes the words of both.
    void Offer();

    /// Gives the second way what the user said of the shared flags.
    void Read();

    /// Lets the scenario's flags stand for the first way's, after the parsing.
    void TakeFirst();

    /// Calls Read, and lets the scenario's flags stand for the second way's.
    void TakeSecond();

    /// @return Whether the second way has a flag.
    bool Has(const std::string& name);

    /// @return The flags that only the second way has.
    const std::vector<std::string>& ListAdded() const;

  private:
    /// A choice that both ways have.
    struct Choice
    {
        Flag first;       ///< As the first way declared it.
        std::string word; ///< What the user chose.
    };

    Flags& m_flags;                          ///< The scenario's.
    Flags m_own;                             ///< The second way's.
    std::vector<std::string> m_shared;       ///< The names that both have.
    std::vector<std::string> m_added;        ///< The rest.
    std::map<std::string, Choice> m_choices; ///< By name.
};

} // namespace ns3::innet

#endif // JOB_FLAG_OVERLAY_H
