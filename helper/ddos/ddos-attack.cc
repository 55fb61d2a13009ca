// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-attack.h"

#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

std::vector<DdosAttack>
ParseDdosKinds(const std::string& text)
{
    DdosAttack kind = DdosAttack::STEADY;
    Flags flags;
    Flag& flag = flags.AddChoice("kinds",
                                 "",
                                 kind,
                                 {{"steady", DdosAttack::STEADY},
                                  {"pulsed", DdosAttack::PULSED},
                                  {"mimic", DdosAttack::MIMIC},
                                  {"mimic-one-way", DdosAttack::MIMIC_ONE_WAY},
                                  {"mimic-tcp", DdosAttack::MIMIC_TCP}});
    std::vector<DdosAttack> kinds;
    for (const std::string& word : text.empty() ? std::vector{text} : Split(text, '+'))
    {
        flag.Set(word);
        kinds.push_back(kind);
    }
    return kinds;
}

DdosBurst
DdosSchedule::GetBurst(Picoseconds instant) const
{
    const Picoseconds since = std::max<Picoseconds>(instant - start, 0);
    const Picoseconds length = kinds.size() > 1 ? shift : INT64_MAX / 2;
    const Picoseconds phase = since / length;
    const DdosBurst whole{kinds[phase % kinds.size()],
                          start + phase * length,
                          start + (phase + 1) * length};
    if (whole.kind != DdosAttack::PULSED)
    {
        return whole;
    }
    // In a pause, this rounds up to the next pulse.
    const Picoseconds first = whole.start + (since % length + pulse) / (2 * pulse) * (2 * pulse);
    return first < whole.end ? DdosBurst{whole.kind, first, std::min(first + pulse, whole.end)}
                             : GetBurst(whole.end);
}

} // namespace ns3::innet
