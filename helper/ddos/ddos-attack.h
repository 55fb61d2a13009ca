// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_ATTACK_H
#define INNET_DDOS_ATTACK_H

#include "ns3/innet-quantity.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/// How attackers send. A mimic sends from many addresses, each at a user's rate.
enum class DdosAttack : uint8_t
{
    STEADY,        ///< Full frames, without a pause.
    PULSED,        ///< The same in pulses, each from new addresses.
    MIMIC,         ///< As the users of UDP that get answers, and answered like them.
    MIMIC_ONE_WAY, ///< As those that get none.
    MIMIC_TCP,     ///< With the frames and answers of TCP's users, but not slowing down.
    SHIFTING,      ///< As each of several others in turn.
};

/// @return the kinds in @p text, which joins their names with '+'. @throws InputError
std::vector<DdosAttack> ParseDdosKinds(const std::string& text);

/// A stretch of time in which attackers send in one way, and from addresses of its own.
struct DdosBurst
{
    DdosAttack kind;   ///< Not SHIFTING.
    Picoseconds start; ///< Its first instant.
    Picoseconds end;   ///< The first after it.
};

/// When attackers send, and how.
struct DdosSchedule
{
    std::vector<DdosAttack> kinds;        ///< Taken in turn, again and again.
    Picoseconds start = 0;                ///< Of the attack.
    Picoseconds shift = 80 * MILLISECOND; ///< For which each of several kinds lasts.
    Picoseconds pulse = 8 * MILLISECOND;  ///< The length of a pulse, and of a pause.

    /// @return the burst that @p instant lies in, or else the next
    DdosBurst GetBurst(Picoseconds instant) const;
};

} // namespace ns3::innet

#endif // INNET_DDOS_ATTACK_H
