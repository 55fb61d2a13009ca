// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_SWITCH_KINDS_H
#define NESOI_SWITCH_KINDS_H

#include "ns3/net-topology.h"
#include "ns3/pisa-target.h"

#include <map>
#include <memory>

namespace ns3::innet::nesoi
{

/// What a switch is programmed in, and what limits it has.
struct SwitchKind
{
    std::string language;                       ///< "p4" or "npl"
    std::string arch;                           ///< "v1model", "tna" or "t2na"; "generic" for NPL
    std::shared_ptr<const pisa::Target> target; ///< Its profile

    /// @return whether it looks products up in tables, as it cannot multiply and add in one action
    bool MultipliesByTables() const
    {
        return !target->rules.multiply || target->rules.oneOperation;
    }
};

/// Gives the language and limits that a target's or an architecture's name stands for.
class SwitchKinds
{
  public:
    /// @param fallback the --target flag
    explicit SwitchKinds(const std::string& fallback);

    /// @return the kind of a switch of which nothing is said
    const SwitchKind& GetDefault() const
    {
        return m_default;
    }

    /// @return the kind that the keys "language" and "arch" of @p node ask for
    SwitchKind Get(const Topology& topology, NodeId node);

  private:
    /// @return the kind of a target, loading its profile once
    SwitchKind Load(const std::string& target);

    std::map<std::string, SwitchKind> m_loaded; ///< By target
    SwitchKind m_default;                       ///< See GetDefault()
};

} // namespace ns3::innet::nesoi

#endif // NESOI_SWITCH_KINDS_H
